import random

from taskmine import Log
from taskmine.mining import census
from taskmine.mining.census import Census, Count, count_itemsets
from tests.methods import naive


def random_baskets(seed, sessions):
    chance = random.Random(seed)
    rates = {operation: chance.choice([0.1, 0.5, 0.8, 1]) for operation in "ABCDEFG"}
    return [
        [name for name, rate in rates.items() if chance.random() < rate] or ["A"] for _ in range(sessions)
    ]


def test_the_counts_are_those_of_the_twin():
    for seed in range(120):
        sessions = random_baskets(seed, [1, 4, 12, 70, 150][seed % 5])
        threshold = random.Random(seed).randint(1, len(sessions))

        counted = count_itemsets(Log.from_sessions(sessions), threshold)

        assert counted == Census(*map(Count, naive.census(sessions, threshold))), f"seed {seed}"


def test_a_long_routine_is_counted_without_listing_its_subsets():
    routine = [f"step {number}" for number in range(35)]
    assert count_itemsets(Log.from_sessions([routine] * 9), 3) == Census(Count(2**35 - 1), Count(1), Count(1))


def test_a_count_too_large_to_read_is_cut_off_alone():
    counted = count_itemsets(Log.from_sessions([[f"step {number}" for number in range(200)]]), 1)
    assert counted == Census(Count(10**15, more=True), Count(1), Count(1))


def test_counts_that_are_cut_off_say_so_and_are_true(monkeypatch):
    sessions = random_baskets(3, 150)
    monkeypatch.setattr(census, "MOST_WORK", 900)

    counted = count_itemsets(Log.from_sessions(sessions), 2)

    assert counted.frequent.count > 0
    for bound, truth in zip(vars(counted).values(), naive.census(sessions, 2), strict=True):
        assert bound.more and bound.count < truth
