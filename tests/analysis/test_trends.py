import numpy as np

from taskmine.analysis.trends import trends
from tests.analysis.planted import population, usage_of


def changes(found):
    return {row.task: row.shift.change for row in found.tasks if row.shift}


def test_weeks_start_on_monday_and_empty_ones_stay():
    found = trends(usage_of([[1], [0], [2], [1]], days=[2, 6, 7, 28]), "week")
    assert [(period.label, period.sessions) for period in found.periods[:3]] == [
        ("2026-01-05", 2),
        ("2026-01-12", 1),
        ("2026-01-19", 0),
    ]
    assert found.tasks[0].sessions == (1, 1, 0, 0, 1)


def test_short_and_long_logs_get_fitting_steps_and_a_wrong_clock_is_ignored():
    assert trends(usage_of([[1]] * 2, days=[0, 5]), "week").step == "day"
    assert trends(usage_of([[1]] * 2, days=[0, 1000]), "week").step == "3 weeks"
    assert len(trends(usage_of([[1]] * 201, days=[*range(200), -20_000]), "week").periods) == 29


def test_new_and_fading_tasks_are_called_out_and_steady_ones_are_not():
    rng = np.random.default_rng(0)
    user, means = population(rng, users=600)
    days = rng.integers(140, size=len(user))
    means[:, 1] *= days >= 126
    means[:, 2] *= np.where(days < 70, 1, 0.3)
    found = trends(usage_of(rng.poisson(means), user, rng.poisson(6, len(user)), days), "week")
    assert changes(found) == {1: "new", 2: "fading"}
    assert (found.tasks[1].shift.period, found.tasks[2].shift.period) == (18, 10)


def test_a_task_that_users_grow_into_rises_by_nth_session():
    rng = np.random.default_rng(0)
    user, means = population(rng, users=600)
    nth = np.arange(len(user)) - np.searchsorted(user, user)
    means[:, 1] *= np.where(nth < 2, 0.4, 1.2)
    found = trends(usage_of(rng.poisson(means), user, rng.poisson(6, len(user))), "nth")
    assert changes(found) == {1: "rising"}
    assert found.periods[0].sessions == 600 and found.periods[-1].label.endswith("+")
    assert sum(period.sessions for period in found.periods) == len(user)
