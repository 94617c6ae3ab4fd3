"""What a user sees of the cohesion ranking: the paper's example, defaults, notes and the budget."""

import csv
import random
import threading

import pytest

import taskmine
from taskmine import Log
from taskmine.errors import LimitError
from taskmine.mining.budget import Budget
from taskmine.mining.cohesion import spans
from tests.mining.samples import TABLE_3, cohesion, random_sessions, rows


def shuffled_routine(operations=35, sessions=30, rounds=1):
    rng, names = random.Random(0), [f"step{number:02}" for number in range(operations)]
    return [[name for _ in range(rounds) for name in rng.sample(names, operations)] for _ in range(sessions)]


def test_table_3():
    found = rows(cohesion(TABLE_3, min_support="50%", all=True))
    scores = {"".join(operations): score for _, operations, score, _ in found}
    assert len(found) == 42
    assert found[0] == (1, tuple("ABCDEF"), 5, 2)
    assert (scores["ABC"], scores["DEF"]) == (3, 1)
    assert rows(cohesion(TABLE_3, min_support="50%")) == [row for row in found if row[2] >= 2]


def test_the_top_includes_ties_at_the_cut():
    found = rows(cohesion(["ABCD"] * 3 + ["EFG"] * 4, min_support="40%", top=2))
    assert [(rank, "".join(operations)) for rank, operations, _, _ in found] == [
        (1, "ABCD"),
        (2, "EFG"),
        (2, "ABC"),
        (2, "BCD"),
    ]


def test_a_given_support_is_exact_and_never_lowered():
    sessions = ["ABC"] * 3 + ["X"] * 27
    assert rows(cohesion(sessions, min_support=0.1)) == [(1, tuple("ABC"), 3, 3)]
    result = cohesion(sessions, min_support="11%")
    assert (result.patterns, result.min_support) == ([], 4)
    assert "Lower --min-support" in result.notes[0]


def test_the_default_support_steps_down_until_enough_patterns_qualify():
    tasks = [[f"{task}{step}" for step in "abc"] for task in range(25)]
    sessions = tasks * 10 + [list("XYZ")] * 4 + [[f"lone{number}"] for number in range(746)]
    result = cohesion(sessions)
    assert (result.min_support, len(result.patterns)) == (10, 25)
    assert "1% (10 sessions), lowered" in result.notes[0]
    assert cohesion(sessions, top=1).min_support == 10


def test_the_default_support_is_not_lowered_for_nothing():
    result = cohesion(["ABC"] * 200)
    assert (result.min_support, result.notes) == (10, ("The minimum support is 5% (10 sessions).",))


def test_an_empty_log_has_no_patterns():
    result = cohesion([], min_support="10%")
    assert (result.patterns, result.notes) == ([], ("The log has no sessions.",))


def test_under_three_sessions_there_is_no_default_support():
    result = cohesion(["ABCABC", "ABC"])
    assert result.patterns == []
    assert "--gap" in result.notes[0]
    assert "--method tasks" in result.notes[0]


@pytest.mark.parametrize("everything", [False, True])
def test_a_log_with_nothing_in_common_says_so(everything):
    result = cohesion([[f"{session}.{step}" for step in range(5)] for session in range(200)], all=everything)
    assert (result.patterns, result.complete) == ([], True)
    assert "at least 3 sessions" in result.notes[0]
    assert "--rename" in result.notes[0]


def test_a_log_with_only_loose_sets_names_the_score_floor():
    result = cohesion([["A", *[f"x{number}"] * 5, "B", "C"] for number in range(5)])
    assert result.patterns == []
    assert "--min-score" in result.notes[0]


@pytest.mark.parametrize("everything", [False, True])
def test_a_spent_budget_gives_the_exact_ranking_of_the_finished_sizes(everything, monkeypatch):
    log = Log.from_sessions(random_sessions(1, count=40, operations=9, longest=40))
    expected = rows(cohesion(log, min_support="10%", max_size=4, all=everything))

    def run_out_at_five(stage, share):
        if "of 5 operations" in stage:
            monkeypatch.setattr(Budget, "left", 0)

    result = cohesion(log, min_support="10%", all=everything, progress=run_out_at_five)
    assert not result.complete
    assert rows(result) == expected
    assert "exact for patterns of 3 to 4 operations" in result.notes[0]


def test_the_budget_stops_a_search_that_would_never_end():
    result = cohesion(
        shuffled_routine(60), min_support="10%", min_size=25, max_size=25, min_score=-1000, budget=0.3
    )
    assert (result.complete, result.patterns) == (False, [])
    assert "did not finish" in result.notes[0]


def test_the_budget_stops_mlxtend():
    result = cohesion(
        shuffled_routine(19, sessions=3) + random_sessions(0, 3000, 16, 60),
        min_support=3 / 3003,
        all=True,
        budget=0.3,
    )
    assert not result.complete


def test_a_search_that_needs_too_much_memory_stops_and_says_so(monkeypatch):
    monkeypatch.setattr(spans, "MOST_NUMBERS", 4)
    result = cohesion(shuffled_routine())
    assert not result.complete
    assert "memory" in result.notes[0]


def test_all_refuses_a_long_routine_with_advice():
    with pytest.raises(LimitError, match=r"at most 1,000,000 itemsets.*--max-size.*--min-support"):
        cohesion(shuffled_routine(), all=True)


def test_progress_rises_to_one_on_the_calling_thread():
    reports = []
    cohesion(
        shuffled_routine(12),
        min_support="50%",
        progress=lambda stage, share: reports.append((share, threading.get_ident())),
    )
    assert reports == sorted(reports)
    assert reports[-1][0] == 1
    assert {thread for _, thread in reports} == {threading.get_ident()}


def test_raising_from_progress_cancels_and_leaves_no_thread():
    threads, calls = threading.active_count(), []

    def cancel_mid_search(stage, share):
        calls.append(stage)
        if len(calls) == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cohesion(shuffled_routine(60), min_size=25, max_size=25, min_score=-1000, progress=cancel_mid_search)
    assert threading.active_count() <= threads


@pytest.mark.shared_data
def test_the_visual_studio_ranking(shared):
    files = sorted((shared / "data" / "visual-studio").glob("*.gz"))
    log = taskmine.read(files, user="developer_id", operation="message", drop="View.OnChange*")
    with (shared / "cases" / "visual-studio-ranking.csv").open() as file:
        expected = [
            (int(row["rank"]), tuple(row["operations"].split("|")), float(row["score"]), int(row["support"]))
            for row in csv.DictReader(file)
        ]
    assert rows(cohesion(log, min_support="10%")) == expected


@pytest.mark.shared_data
def test_the_dense_log_ranks_as_scoring_every_itemset_does(shared):
    log = taskmine.read(shared / "cases" / "dense-10k.csv.gz")
    everything = rows(cohesion(log, min_support="10%", all=True, budget=300))
    assert len(everything) == 11_850
    assert rows(cohesion(log, min_support="10%")) == [row for row in everything if row[2] >= 2]


@pytest.mark.shared_data
def test_the_labelled_log_is_ranked_in_full_though_all_refuses_it(shared):
    log = taskmine.read(shared / "data" / "labelled-tasks.csv")
    result = cohesion(log)
    assert result.complete
    assert result.patterns[0].score == 10
    with pytest.raises(LimitError):
        cohesion(log, all=True)
