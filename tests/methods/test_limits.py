"""Searches that cannot list everything say so, and what they do list is exact."""

from itertools import islice

import pytest

from taskmine import Log, mine, read
from taskmine.errors import LimitError
from taskmine.mining import evidence, offering, ranking
from taskmine.mining.budget import OutOfBudgetError
from tests.methods import naive
from tests.methods.logs import mined

each_method = pytest.mark.parametrize("method", naive.METHODS)
ROUTINE = [f"step {number:02}" for number in range(35)]


@each_method
def test_a_search_that_stops_short_is_exact_for_the_sizes_it_finished(method):
    sessions = ["ABCDE", "ABXCDE", "EABCD", "ABCCDE"]
    options = {"method": method, "min_support": "50%", "min_size": 3}

    def run_out_at_size_four(stage, fraction):
        if "4 operations" in stage:
            raise OutOfBudgetError

    result = mine(Log.from_sessions(sessions), progress=run_out_at_size_four, **options)

    assert not result.complete
    assert "exact for patterns of 3 operations" in result.notes[0]
    assert [each.operations for each in result.patterns] == [
        row[1] for row in mined(sessions, max_size=3, **options)
    ]


@pytest.mark.parametrize("method", ["cohesive-itemsets", "episodes", "ordered-cohesion"])
def test_the_budget_ends_a_search_of_billions_of_patterns(method):
    result = mine(
        Log.from_sessions([ROUTINE] * 3),
        method=method,
        min_size=20,
        max_size=20,
        top=10**6,
        min_score=-20,
        budget=0.1,
    )
    assert not result.complete
    assert "budget of 0.1 s" in result.notes[0]


@pytest.mark.parametrize("method", ["itemsets", "sequences"])
def test_millions_of_ties_are_cut_by_name_without_visiting_them(method):
    result = mine(Log.from_sessions([ROUTINE] * 3), method=method)

    def in_name_order(prefix, rest):
        yield from [prefix] * (len(prefix) >= 3)
        for place in range(len(rest) if len(prefix) < 10 else 0):
            yield from in_name_order((*prefix, rest[place]), rest[place + 1 :])

    assert result.complete
    assert "More patterns are tied at rank 1" in result.notes[-1]
    assert [each.operations for each in result.patterns] == list(
        islice(in_name_order((), ROUTINE), ranking.MOST_LISTED)
    )


@each_method
def test_all_refuses_more_than_it_can_list(method, monkeypatch):
    monkeypatch.setattr(offering, "MOST_WITH_ALL", 50)
    with pytest.raises(LimitError, match="Raise --min-support"):
        mine(Log.from_sessions([ROUTINE] * 3), method=method, all=True)


@each_method
def test_a_log_with_no_frequent_operation_says_so(method):
    result = mine(Log.from_sessions(["AB", "CD", "EF"]), method=method)
    assert (list(result.patterns), result.complete) == ([], True)
    assert "No pattern was found" in result.notes[0]


@pytest.mark.shared_data
@each_method
def test_the_real_log_is_ranked_within_the_default_budget(method, shared):
    files = sorted((shared / "data" / "visual-studio").glob("*.gz"))
    log = read(files, user="developer_id", operation="message", drop="View.OnChange*")

    result = mine(log, method=method)

    assert result.complete
    assert len(result.patterns) >= 200
    for pattern in result.patterns[::100]:
        assert evidence_score(log, method, pattern) == (pattern.score, pattern.support)


def evidence_score(log, method, pattern):
    counts = evidence.supporting(log, pattern.operations, method).outliers
    return naive.score(method, len(pattern.operations), counts.tolist()), len(counts)
