import numpy as np
import pytest

from taskmine import Log, TaskmineError


def test_empty_sessions_go_and_the_rest_keep_their_numbers():
    log = Log.from_sessions([["b", "a"], [], ("a",)])
    assert (list(log), log.session_ids.to_list()) == ([["b", "a"], ["a"]], ["1", "3"])


@pytest.mark.parametrize("sessions", [[[1, 2]], [["a", None]], [7]])
def test_operations_must_be_text(sessions):
    with pytest.raises(TaskmineError):
        Log.from_sessions(sessions)


def test_selecting_events_drops_what_is_left_empty():
    log = Log.from_sessions([["a", "b"], ["a"], ["c"]]).select_events(np.array([False, True, False, True]))
    assert (list(log), log.operations, log.session_ids.to_list()) == ([["b"], ["c"]], ("b", "c"), ["1", "3"])
