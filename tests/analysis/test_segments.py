import numpy as np
import pytest

from taskmine.analysis.segments import Segment
from taskmine.errors import InputError
from taskmine.log import Log
from tests.analysis.planted import usage_of

LOG = usage_of(
    [[1, 0], [0, 1], [1, 1], [0, 0], [1, 0]],
    users=[1, 1, 1, 2, 2],
    days=[9, 0, 3, 3, 4],
    plan=["pro", "pro", "free", None, "team"],
).log


@pytest.mark.parametrize(
    ("segment", "sessions", "words"),
    [
        (Segment(), [0, 1, 2, 3, 4], "all sessions"),
        (Segment(attribute="plan", values=("pro", "team")), [0, 1, 4], "plan is pro or team"),
        (Segment(since="2026-01-08", until="2026-01-09"), [2, 3, 4], "from 2026-01-08, up to 2026-01-09"),
        (Segment(first=1), [1, 3], "each user's first session"),
        (Segment(after=2), [0], "after each user's first 2 sessions"),
        (Segment(contains=("t00a",), lacks=("t01a",)), [0, 4], "with t00a, without t01a"),
        (Segment(users=("user-2",)), [3, 4], "1 chosen user"),
    ],
)
def test_a_segment_selects_and_describes_its_sessions(segment, sessions, words):
    assert np.flatnonzero(segment.select(LOG)).tolist() == sessions
    assert segment.describe() == words


@pytest.mark.parametrize(
    ("conditions", "message"),
    [
        ({"attribute": "plan"}, "at least one of its values"),
        ({"since": "1/2/2026"}, "2026-01-31"),
        ({"since": "2026-02-01", "until": "2026-01-01"}, "before it starts"),
        ({"first": 0}, "between 1"),
        ({"first": 1}, "log names none"),
        ({"since": "2026-01-01"}, "times"),
        ({"contains": ("publish",)}, "Try 'Publish'"),
    ],
)
def test_a_segment_that_cannot_be_used_says_why(conditions, message):
    with pytest.raises(InputError, match=message):
        Segment(**conditions).select(Log.from_sessions([["Publish"]]))
