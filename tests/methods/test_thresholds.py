from itertools import groupby

import pytest

from taskmine.analysis.cutoff import Level, suggest_cutoff
from tests.methods import naive
from tests.methods.test_comparing_rankings import settled
from tests.methods.test_counting_itemsets import random_baskets


@pytest.mark.parametrize(
    ("scores", "kept"),
    [
        ([9, 9, 8.5, 8, 2, 2, 1.5, 1, 1, 1], 4),
        ([9, 9, 9, 9, 9, 8, 1], 6),
        ([10, 8, 6, 4, *[3] * 20, *[2] * 40], 4),
        (list(range(50, 0, -1)), None),
        ([3, 3, 3], None),
        ([], None),
    ],
)
def test_the_cutoff_is_where_the_score_drops(scores, kept):
    levels = [Level(scores.index(score) + 1, score, len(list(tied))) for score, tied in groupby(scores)]
    cutoff = suggest_cutoff(levels)
    assert (cutoff and cutoff.last_place) == kept


def test_itemsets_are_counted_at_the_four_thresholds(site):
    sessions = random_baskets(5, 150)
    lines = [f"{number},{name}" for number, session in enumerate(sessions) for name in session]
    run = site.run(site.dataset("\n".join(["session,operation", *lines])))

    counts = settled(site, f"/runs/{run}/thresholds")["items"]

    assert [(row["share"], row["min_support"]) for row in counts] == [
        (0.01, 2),
        (0.02, 3),
        (0.05, 8),
        (0.1, 15),
    ]
    for row in counts:
        truth = [{"count": count, "more": False} for count in naive.census(sessions, row["min_support"])]
        assert [row["frequent"], row["closed"], row["maximal"]] == truth


def test_a_count_that_is_cut_off_reads_more_than(site, monkeypatch):
    monkeypatch.setattr("taskmine.mining.census.MOST_WORK", 20_000)
    run = site.run()
    assert settled(site, f"/runs/{run}/thresholds")["items"][0]["frequent"]["more"]
    assert "more than</span><br>" in site.owner.get(f"/runs/{run}/thresholds").text


def test_the_curve_is_the_rankings_own(site):
    run = site.run()

    curve = site.get(f"/runs/{run}/scores")

    drawn = [(level["rank"], level["score"]) for level in curve["levels"] for _ in range(level["patterns"])]
    assert drawn == [(each["rank"], each["score"]) for each in site.patterns(run, limit=1000)]
    assert curve["cutoff"] in curve["levels"][:-1]
    assert "suggested cut-off" in site.owner.get(f"/runs/{run}/thresholds").text


def test_an_empty_or_missing_ranking_has_no_chart(site):
    run = site.run(options={"method": "cohesion", "min_score": 99})
    assert "nothing to draw" in site.owner.get(f"/runs/{run}/thresholds").text
    assert "Mine it" in site.owner.get(f"/runs/{run}/thresholds?method=ngrams").text


def test_cancelled_counting_stays_cancelled_until_it_is_tried_again(site):
    run = site.run()
    job = site.owner.get(f"/api/v1/runs/{run}/thresholds").json()
    site.owner.post(f"/api/v1/jobs/{job['id']}/cancel")
    assert "Try again" in site.owner.get(f"/runs/{run}/thresholds").text

    assert "<progress" in site.owner.get(f"/runs/{run}/thresholds?retry=1").text
    site.work()

    assert "Maximal" in site.owner.get(f"/runs/{run}/thresholds").text
