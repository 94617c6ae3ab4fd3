import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from taskmine.analysis.groups import UNGROUPED, group_users
from tests.analysis.planted import population, usage_of


@pytest.mark.parametrize(("users", "groups"), [(300, 2), (60, 3), (300, 5)])
def test_planted_groups_are_recovered_and_described(users, groups):
    rng = np.random.default_rng(groups)
    user, _ = population(rng, users, sessions=10)
    truth = rng.integers(groups, size=users)[user]
    means = rng.gamma(10, 0.015, (users, 12))[user] * np.where(np.arange(12) // 2 == truth[:, None], 8, 1)
    grouping, of_session = group_users(usage_of(rng.poisson(means), user))
    assert len(grouping.groups) == groups
    placed = of_session != UNGROUPED
    assert adjusted_rand_score(truth[placed], of_session[placed]) > 0.95
    assert {frozenset(trait.task for trait in group.more[:2]) for group in grouping.groups} == {
        frozenset({2 * group, 2 * group + 1}) for group in range(groups)
    }
    assert sum(group.users for group in grouping.groups) + grouping.ungrouped == users


@pytest.mark.parametrize(
    "shape",
    [
        {"habit": 0.01},
        {"habit": 1, "sessions": 30},
        {"habit": 0.01, "tasks": 4, "sessions": 2},
        {"habit": 0.3, "users": 20},
    ],
    ids=["all alike", "differing by degree", "sparse counts", "few users"],
)
def test_users_without_groups_are_said_to_have_none(shape):
    rng = np.random.default_rng(0)
    user, means = population(rng, **{"users": 300, **shape})
    grouping, of_session = group_users(usage_of(rng.poisson(means), user))
    assert grouping.groups == () and "distinct groups" in grouping.reason
    assert (of_session == UNGROUPED).all()


def test_identical_users_and_logs_that_cannot_be_grouped():
    assert "distinct groups" in group_users(usage_of([[2, 3]] * 30, range(30)))[0].reason
    assert "names no users" in group_users(usage_of([[2, 3]] * 30))[0].reason
    assert "12 users" in group_users(usage_of([[2, 3]] * 5, range(5)))[0].reason
