"""Sampling, counting and ranking, with the partitions in this process."""

import numpy as np
import pytest
from scipy.stats import hypergeom

import taskmine
from benchmarks.spark import figures, share_found
from taskmine import Log
from taskmine.demo import photo_editor_log
from taskmine.mining import METHODS, evidence
from taskmine.spark import candidates
from taskmine.spark.margin import Margin
from tests.spark.logs import mine_whole, partitioned


@pytest.fixture(scope="module")
def log():
    return photo_editor_log(3_000)


def test_the_partitions_histograms_add_up_to_the_logs(log):
    patterns = [log.session(index)[:3] for index in range(20)] + [["No such operation"]]
    for operations, histogram in zip(patterns, partitioned(log, 10).histograms(patterns), strict=True):
        assert histogram.tolist() == np.bincount(evidence.supporting(log, operations).outliers).tolist()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("min_support", [None, "2%"])
def test_a_third_as_the_sample_gives_the_cohesion_ranking(log, seed, min_support):
    expected = taskmine.mine(log, method="cohesion", min_support=min_support)
    found = mine_whole(partitioned(log, 1_000, seed), method="cohesion", min_support=min_support)
    assert share_found(found, expected) >= 0.99
    assert (found.sessions, found.min_support) == (3_000, expected.min_support)
    assert (found.coverage.sampled_sessions, found.coverage.counted_events) == (1_000, len(log.events))
    assert "sample of 1,000 sessions" in found.notes[-1] and "all 3,000 sessions" in found.notes[-1]


@pytest.mark.slow
@pytest.mark.parametrize("method", sorted(METHODS.keys() - {"tasks", "cohesion"}))
def test_the_other_methods_are_counted_exactly_too(log, method):
    options = {"method": method, "min_support": "10%", "top": 30, "max_size": 4}
    assert share_found(mine_whole(partitioned(log, 1_000), **options), taskmine.mine(log, **options)) >= 0.95


def test_a_median_that_jumps_in_the_sample_is_still_found():
    """Just over half the sessions are tight and the rest far from it, so no fixed allowance would do."""
    sessions = [
        ["A", "B", "C"] if index < 460 else ["A", *[f"x{index}"] * 30, "B", "C"] for index in range(900)
    ]
    log, jumps = Log.from_sessions(sessions), 0
    for seed in range(12):
        whole = partitioned(log, 300, seed)
        jumps += not taskmine.mine(whole.sample, method="cohesion", min_support=0.5).patterns
        assert figures(mine_whole(whole, method="cohesion", min_support=0.5)) == {("A", "B", "C"): (3, 900)}
    assert jumps


def test_a_cutoff_that_the_sample_sets_too_high_is_lowered():
    """The best set in the sample is just under the threshold in the log, and the next is far down."""
    log = Log.from_sessions([list("ABCDEFGH")] * 98 + [list("XYZ")] * 300 + [["other"]] * 602)
    draws = (partitioned(log, 300, seed) for seed in range(50))
    whole = next(each for each in draws if sum("A" in session for session in each.sample) > 32)
    assert figures(mine_whole(whole, method="cohesion", min_support=0.1, top=1)) == {
        ("X", "Y", "Z"): (3, 300)
    }


def test_every_frequent_set_can_be_listed(log):
    options = {"method": "cohesion", "min_support": "25%", "all": True}
    assert (
        mine_whole(partitioned(log, 1_000), **options).patterns
        == taskmine.mine(log, **options).patterns
        != []
    )


def test_a_sample_too_small_for_the_support_says_so(log):
    found = mine_whole(partitioned(log, 60), method="cohesion", min_support="5%", max_size=3)
    assert any("Raise --sample-sessions" in note for note in found.notes)


def test_too_many_candidates_are_cut_short_and_it_says_so(log, monkeypatch):
    monkeypatch.setattr(candidates, "MOST_CANDIDATES", 50)
    found = mine_whole(partitioned(log, 1_000), method="cohesion", min_support="2%")
    assert found.coverage.candidates <= 3 * 51 and "by 0 standard errors" in found.notes[-1]
    assert any("too many candidates" in note for note in found.notes)


@pytest.mark.parametrize(
    ("sampled", "sessions"), [(1_000, 3_000), (50_000, 10**8), (300, 10**6), (900, 1_000)]
)
@pytest.mark.parametrize("share", [0.01, 0.05, 0.5])
def test_the_lowered_support_loses_a_pattern_no_more_often_than_stated(sampled, sessions, share):
    support = round(share * sessions)
    lowered = Margin(sampled, sessions).lowered(support)
    assert hypergeom.cdf(lowered - 1, sessions, support, sampled) <= 1 / 600
