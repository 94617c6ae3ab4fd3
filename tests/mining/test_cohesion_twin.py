"""The pruned search and `--all` agree with brute force."""

import math
import random
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taskmine import Log
from taskmine.mining import baskets, ranking, search
from taskmine.mining.baskets import Baskets
from taskmine.mining.budget import Budget
from taskmine.mining.cohesion import spans, walk
from taskmine.mining.cohesion.exhaustive import count_frequent
from taskmine.mining.cohesion.histograms import capped_histograms
from taskmine.mining.evidence import supporting
from taskmine.mining.index import index_of
from tests import naive
from tests.mining.samples import cohesion, random_sessions, rows

SHAPES = {
    "short sessions": {"count": 12, "operations": 7, "longest": 14},
    "one session": {"count": 1, "operations": 8, "longest": 50},
    "two sessions": {"count": 2, "operations": 7, "longest": 30},
    "sessions over 64 events": {"count": 4, "operations": 6, "longest": 110, "noise": 0.8},
    "over 64 sessions": {"count": 140, "operations": 6, "longest": 9},
}


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("shape", SHAPES)
def test_both_paths_match_brute_force(shape, seed):
    sessions, rng = random_sessions(seed, **SHAPES[shape]), random.Random(seed)
    threshold = rng.randint(1, max(1, len(sessions) // 3))
    options = {
        "min_support": threshold / len(sessions),
        "min_size": rng.randint(1, 3),
        "max_size": rng.randint(3, 8),
    }
    everything = naive.ranking(sessions, threshold, options["min_size"], options["max_size"])

    assert rows(cohesion(sessions, all=True, **options)) == everything
    for min_score, top in [(2, 200), (2.5, 200), (0.5, 7), (-1000, 30), (-1000, 1), (4, 3)]:
        expected = [row for row in everything if row[2] >= min_score and row[0] <= top]
        assert rows(cohesion(sessions, min_score=min_score, top=top, **options)) == expected


@settings(max_examples=150)
@given(
    sessions=st.lists(st.text("ABCDEF", min_size=1, max_size=14), min_size=1, max_size=6),
    threshold=st.integers(1, 3),
    half_points=st.integers(-4, 8),
    top=st.integers(1, 25),
)
def test_any_small_log_matches_brute_force(sessions, threshold, half_points, top):
    threshold = min(threshold, len(sessions))
    options = {"min_size": 2, "min_score": half_points / 2, "top": top}
    found = cohesion(sessions, min_support=threshold / len(sessions), **options)
    assert rows(found) == naive.ranking(sessions, threshold, **options)


@pytest.mark.parametrize("seed", range(3))
def test_many_operations_on_several_shelves_in_small_batches(seed, monkeypatch):
    monkeypatch.setattr(baskets, "FEW_OPERATIONS", 20)
    monkeypatch.setattr(spans, "THREADS", 3)
    monkeypatch.setattr(spans, "RUNS_PER_SHELF", 10)
    monkeypatch.setattr(walk, "BATCH", 2)
    sessions = random_sessions(seed, count=500, operations=200, longest=16)
    assert (index_of(Log.from_sessions(sessions)).supports >= 3).sum() > 128
    options = {"min_size": 2, "max_size": 5, "min_score": 0, "top": 400}
    assert rows(cohesion(sessions, min_support=3 / 500, **options)) == naive.ranking(sessions, 3, **options)


@pytest.mark.parametrize("seed", range(3))
def test_pruning_loses_nothing_where_sessions_have_hundreds_of_spans(seed):
    log = Log.from_sessions(random_sessions(seed, count=30, operations=18, longest=2500, noise=0.9))
    everything = rows(cohesion(log, min_support=0.3, max_size=4, all=True))
    assert rows(cohesion(log, min_support=0.3, max_size=4)) == [
        row for row in everything if row[0] <= 200 and row[2] >= 2
    ]


@pytest.mark.parametrize("cutoff", [-3, 2, 2.5, 4])
@pytest.mark.parametrize("shape", SHAPES)
def test_capped_histograms_are_those_of_whole_sessions(shape, cutoff):
    log, rng = Log.from_sessions(random_sessions(1, **SHAPES[shape])), random.Random(1)
    sets = [rng.sample(log.operations, rng.randint(2, min(5, len(log.operations)))) for _ in range(60)]
    codes = [np.array([log.code_of[name] for name in names], np.int32) for names in sets]
    for names, bars in zip(sets, capped_histograms(index_of(log), codes, cutoff), strict=True):
        beyond = max(math.floor(len(names) - cutoff), 0) + 1
        outliers = supporting(log, names).outliers.clip(max=beyond)
        assert bars.tolist() == np.bincount(outliers, minlength=beyond + 1).tolist()


def test_a_median_between_a_tight_and_a_loose_session_counts():
    sessions = ["ABCD", "ABCxyzD"]
    assert rows(cohesion(sessions, min_support="100%", min_size=4)) == [(1, tuple("ABCD"), 2.5, 2)]
    assert rows(cohesion(["ABCD", "ABCvwxyzD"], min_support="100%", min_size=4)) == []


@pytest.mark.parametrize("seed", range(6))
def test_overflowing_ties_are_cut_by_support_and_then_by_name(seed, monkeypatch):
    monkeypatch.setattr(search, "Leaderboard", partial(ranking.Leaderboard, most=5))
    monkeypatch.setattr(walk, "BATCH", 3)
    sessions = random_sessions(seed, count=20, operations=9, longest=60)
    expected = naive.ranking(sessions, 2, 2, 3, min_score=2, top=4)
    result = cohesion(sessions, min_support="10%", min_size=2, max_size=3, top=4)
    assert rows(result) == expected[:5]
    assert any("tied" in note for note in result.notes) == (len(expected) > 5)


@pytest.mark.parametrize("seed", range(4))
def test_the_bounded_count_is_exact_up_to_its_limit(seed):
    sessions = random_sessions(seed, count=80, operations=10, longest=20)
    counted, expected = (
        Baskets(index_of(Log.from_sessions(sessions)), 3),
        len(naive.frequent_itemsets(sessions, 3, 1, 4)),
    )
    assert count_frequent(counted, 4, expected, Budget(30)) == expected
    assert count_frequent(counted, 4, 20, Budget(30)) == 21
