import numpy as np
import pytest

from taskmine.demo import EARLY_SESSIONS, PUBLISH, TASKS, photo_editor_log, planted_log
from taskmine.errors import InputError


@pytest.fixture(scope="module")
def planted():
    return planted_log()


def share(planted, task, sessions):
    """The share of the marked sessions that hold all of a task's operations, read from the log itself."""
    log, holds = planted.log, sessions
    for step in task.steps:
        holds = holds & np.logical_or.reduceat(log.events == log.code_of[step], log.offsets[:-1])
    return holds.sum() / sessions.sum()


def test_log_has_the_papers_shape(planted):
    log = planted.log
    assert (len(log), len(log.operations), np.median(log.lengths)) == (10_000, 1497, 35)
    assert log.attributes.columns == ["plan", "platform", "version"]


@pytest.mark.parametrize("sessions", [1, 2, 50, 3000])
def test_log_is_well_formed_at_any_size(sessions):
    log = photo_editor_log(sessions)
    assert len(log) == len(log.users) == log.attributes.height == sessions
    assert log.lengths.min() > 0
    assert list(log.operations) == sorted(set(log.operations))
    assert np.array_equal(np.unique(log.events), np.arange(len(log.operations)))
    assert (np.delete(np.diff(log.times), log.offsets[1:-1] - 1) > 0).all()


def test_seed_decides_the_log():
    assert list(photo_editor_log(50, seed=1)) == list(photo_editor_log(50, seed=1))
    assert list(photo_editor_log(50, seed=1)) != list(photo_editor_log(50, seed=2))


def test_no_sessions_is_refused():
    with pytest.raises(InputError, match="at least one session"):
        photo_editor_log(0)


def test_truth_about_sessions_matches_the_log(planted):
    log, seen, early = planted.log, {}, []
    assert (np.diff(log.times[log.offsets[:-1]]) >= 0).all()
    for user in log.users:
        seen[user] = seen.get(user, 0) + 1
        early.append(seen[user] <= EARLY_SESSIONS)
    assert early == planted.early.tolist()
    assert [PUBLISH in session for session in log] == planted.published.tolist()


@pytest.mark.parametrize("task", TASKS, ids=lambda task: task.name)
def test_planted_differences_show_in_the_events(planted, task):
    def ratio(sessions):
        return share(planted, task, sessions) / max(share(planted, task, ~sessions), 1e-9)

    assert share(planted, task, planted.performed[:, TASKS.index(task)] > 0) > 0.9
    if task.early != 1:
        assert ratio(planted.early if task.early > 1 else ~planted.early) > 2
    if task.published > 1:
        assert ratio(planted.published) > 2
    if task.group:
        assert ratio((planted.groups == task.group).to_numpy()) > 4
    if task.trend:
        late = np.arange(len(planted.log)) > 6500
        assert ratio(late if task.trend == "new" else ~late) > 3
