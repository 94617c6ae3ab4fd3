"""Differences that are there are found, and those that are not stay within the stated error rate."""

import numpy as np
import pytest
from scipy.stats import binom

from taskmine.analysis.verdicts import ERROR_RATE
from tests.analysis.planted import compare_by, population, usage_of

PLANTED = 3


def flagged(usage):
    return {row.task for comparison in compare_by(usage, "side") for row in comparison.tasks if row.differs}


def drawn(rng, user, means, side, noise=None):
    noise = rng.poisson(6, len(user)) if noise is None else noise
    return usage_of(rng.poisson(means), user, noise, side=side)


def some_users(rng, user, share=0.5):
    return (rng.permutation(user.max() + 1) < share * user.max())[user]


def users_split(rng):
    user, means = population(rng)
    return drawn(rng, user, means, some_users(rng, user))


def small_side_of_strong_habits(rng):
    user, means = population(rng, users=200, habit=4)
    return drawn(rng, user, means, some_users(rng, user, 0.06))


def few_users_with_many_sessions(rng):
    user, means = population(rng, users=12, sessions=50, habit=4)
    return drawn(rng, user, means, some_users(rng, user))


def sessions_split_unevenly_where_heavy_users_differ(rng):
    user, means = population(rng, users=400)
    means = means * (np.bincount(user)[user, None] / 6) ** np.linspace(-1, 1, 12)
    return drawn(rng, user, means, rng.random(len(user)) < 0.1)


def no_users(rng):
    _, means = population(rng, users=500, sessions=1)
    return usage_of(rng.poisson(means), noise=rng.poisson(6, 500), side=rng.random(500) < 0.3)


def four_values(rng):
    user, means = population(rng, users=200)
    return drawn(rng, user, means, rng.integers(4, size=200)[user])


def one_very_heavy_user(rng):
    user, means = population(rng)
    side = some_users(rng, user)
    heavy = np.tile(np.where(np.arange(12) == 8, 3.0, means.mean(axis=0)), (3000, 1))
    return drawn(rng, np.r_[user, [999] * 3000], np.r_[means, heavy], np.r_[side, [True] * 3000])


def longer_sessions(rng, growth=3.0, spread=0.5, planted=(1, 1)):
    user, means = population(rng, users=400, habit=0.3)
    side = some_users(rng, user)
    size = np.where(side, growth, 1) * rng.lognormal(0, spread, len(user))
    means = means * size[:, None]
    means[:, PLANTED] *= np.where(side, *planted)
    return drawn(rng, user, means, side, noise=5 + rng.poisson(4 * size))


def longer_sessions_with_no_overlap(rng):
    return longer_sessions(rng, growth=8, spread=0.1)


def more_tasks_amid_the_same_noise(rng):
    user = np.repeat(np.arange(300), 6)
    side = some_users(rng, user)
    tasks = np.where(side, rng.integers(2, 7, len(user)), rng.integers(1, 4, len(user)))
    return usage_of(rng.multinomial(tasks, [1 / 8] * 8), user, rng.integers(30, size=len(user)), side=side)


def the_same_tasks_amid_more_noise(rng):
    user, means = population(rng, users=300)
    side = some_users(rng, user)
    return drawn(rng, user, means, side, noise=rng.poisson(np.where(side, 30, 5)))


ALIKE = [
    users_split,
    small_side_of_strong_habits,
    few_users_with_many_sessions,
    sessions_split_unevenly_where_heavy_users_differ,
    no_users,
    four_values,
    one_very_heavy_user,
    longer_sessions,
    longer_sessions_with_no_overlap,
    more_tasks_amid_the_same_noise,
    the_same_tasks_amid_more_noise,
]


@pytest.mark.parametrize("trials", [20, pytest.param(400, marks=pytest.mark.slow)])
@pytest.mark.parametrize("make", ALIKE)
def test_sides_that_are_alike_are_flagged_no_more_often_than_the_error_rate(make, trials):
    false_alarms = sum(bool(flagged(make(np.random.default_rng(seed)))) for seed in range(trials))
    # Twenty trials cannot show a rate of 5%, only fail to refute it.
    assert false_alarms <= (ERROR_RATE * trials if trials > 100 else binom.ppf(0.95, trials, ERROR_RATE))


@pytest.mark.parametrize("make", [one_very_heavy_user, longer_sessions])
def test_the_traps_are_real(make):
    usage = make(np.random.default_rng(0))
    holds, side = usage.counts.toarray() > 0, (usage.log.attributes["side"] == "true").to_numpy()
    assert (holds[side].mean(axis=0) - holds[~side].mean(axis=0)).max() > 0.25


@pytest.mark.parametrize("noise", [(3, 12), (4, 5)], ids=["varied noise", "length gives the task away"])
@pytest.mark.parametrize("others", [0.35, 1.0])
def test_a_planted_difference_is_recovered_with_an_interval_that_holds_it(noise, others):
    rng = np.random.default_rng(1)
    user = np.repeat(np.arange(80), 6)
    side = some_users(rng, user)
    chance = np.full((len(user), 6), others)
    chance[:, PLANTED] = np.where(side, 0.2, 0.6)
    usage = usage_of(rng.random(chance.shape) < chance, user, rng.integers(*noise, len(user)), side=side)
    first = compare_by(usage, "side")[0].tasks[0]
    assert flagged(usage) == {PLANTED} == {first.task}
    assert 0 < first.low < 0.4 < first.high


@pytest.mark.parametrize("planted", [(3, 1), (1, 9)], ids=["on the longer side", "on the shorter side"])
def test_a_planted_difference_shows_through_longer_sessions_and_drags_no_other_along(planted):
    found = [flagged(longer_sessions(np.random.default_rng(seed), planted=planted)) for seed in range(10)]
    assert all(PLANTED in tasks for tasks in found)
    assert sum(tasks != {PLANTED} for tasks in found) <= 1


def test_a_difference_that_length_explains_is_labelled_so():
    (comparison,) = compare_by(longer_sessions(np.random.default_rng(0)), "side")
    commonest = next(row for row in comparison.tasks if row.task == 0)
    assert commonest.verdict == "length"
    assert abs(commonest.matched_difference) < abs(commonest.difference) / 4
