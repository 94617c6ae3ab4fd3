from collections import Counter
from itertools import combinations

import numpy as np
import pytest

from taskmine import Log
from taskmine.mining.result import Pattern, Result
from taskmine.studies import controls
from taskmine.studies.controls import draw_controls
from taskmine.studies.design import Standing, candidates

TABLE_3 = Log.from_sessions(["AAABBBBBCCCDBBEF", "GHIJABABABABC", "DFXYEBABABACC"])


def ranking(method, *rows):
    patterns = [
        Pattern(rank=rank, operations=tuple(names), score=score, support=2) for rank, names, score in rows
    ]
    return Result(method=method, patterns=patterns, sessions=3)


def draw(log, count, min_support, taken=(), seed=0, sizes=range(3, 11)):
    return draw_controls(log, count, min_support=min_support, sizes=sizes, taken=taken, seed=seed)


def test_overlaps_are_chosen_once_and_ties_are_cut_in_list_order():
    cohesion = ranking("cohesion", (1, "ABCDEF", 5), (2, "BCD", 3), (2, "ABC", 3))
    tasks = ranking("tasks", (1, "BCD", 40))
    chosen = candidates(TABLE_3, [cohesion, tasks], 2, [], seed=0)
    assert ["".join(candidate.operations) for candidate in chosen] == ["ABCDEF", "BCD"]


def test_every_pattern_stands_somewhere_in_every_ranking():
    rankings = [ranking("cohesion", (1, "ABCDEF", 5)), ranking("tasks", (1, "DEF", 40))]
    chosen = {"".join(c.operations): c for c in candidates(TABLE_3, rankings, 1, [tuple("ABC")], seed=0)}
    assert chosen["ABC"].standings == {
        "cohesion": Standing(rank=None, score=3, position=2, top=False),
        "tasks": Standing(rank=None, score=None, position=2, top=False),
    }
    assert chosen["DEF"].standings == {
        "cohesion": Standing(rank=None, score=1, position=3, top=False),
        "tasks": Standing(rank=1, score=40, position=1, top=True),
    }
    assert sorted(chosen["DEF"].sample) == [0, 2]


def test_a_task_that_no_session_holds_whole_is_left_out():
    chosen = candidates(TABLE_3, [ranking("tasks", (1, "GX", 9), (2, "ABC", 8))], 2, [], seed=0)
    assert [candidate.operations for candidate in chosen] == [tuple("ABC")]


def test_asking_for_more_controls_than_exist_gives_all_the_others():
    everything = {names for size in range(3, 7) for names in combinations("ABCDEF", size)}
    assert sorted(draw(TABLE_3, 50, 2, taken={tuple("ABC")})) == sorted(everything - {tuple("ABC")})


def test_a_log_without_frequent_itemsets_gives_no_controls():
    assert draw(Log.from_sessions(["AB", "CD"]), 5, 2) == []


def test_controls_come_from_billions_of_itemsets_by_seed():
    log = Log.from_sessions([[f"step {number}" for number in range(35)]] * 5)
    first = draw(log, 10, 5)
    assert len(set(first)) == 10
    assert first == draw(log, 10, 5) != draw(log, 10, 5, seed=1)


@pytest.mark.slow
def test_controls_are_drawn_evenly(monkeypatch):
    # XYZ is one of 17 frequent itemsets, though a plain walk would end on it three times in eight.
    monkeypatch.setattr(controls, "FEWEST_WALKS", 40)
    log = Log.from_sessions(["ABCDE", "XYZ"])
    counts = Counter(draw(log, 1, 1, seed=seed)[0] for seed in range(340))
    assert len(counts) == 17
    assert 8 <= min(counts.values()) <= max(counts.values()) <= 35


@pytest.mark.parametrize("seed", range(3))
def test_controls_found_on_a_sample_are_frequent_in_the_whole_log(monkeypatch, seed):
    monkeypatch.setattr(controls, "SAMPLED_THRESHOLD", 45)
    random = np.random.default_rng(seed)
    sessions = [[name for name in "ABCDEFGH" if random.random() < 0.5] for _ in range(800)]
    drawn = draw(Log.from_sessions(sessions), 10, 90)
    assert len(drawn) == 10
    assert all(sum(set(names) <= set(session) for session in sessions) >= 90 for names in drawn)
