import doctest
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import dcg_score, ndcg_score

from taskmine import metrics
from taskmine.errors import InputError

PAPER = json.loads((Path(__file__).parent / "studies/paper-evaluation.json").read_text())["rankings"]
task_scores = st.lists(st.floats(1, 5), min_size=2, max_size=40)


@pytest.mark.parametrize("ranking", PAPER.values(), ids=PAPER)
def test_papers_table_5(ranking):
    for k, published in ranking["precision_recall_at"].items():
        found = metrics.precision_recall_at(ranking["ratings_in_rank_order"], int(k))
        assert [np.floor(value * 100 + 0.5) / 100 for value in found] == published


@pytest.mark.parametrize("ranking", PAPER.values(), ids=PAPER)
def test_papers_table_4_by_shared_rank(ranking):
    ratings, ranks = ranking["ratings_in_rank_order"], ranking["ranks"]
    assert metrics.dcg(ratings, ranks) == pytest.approx(ranking["published_dcg"], rel=0.01)
    assert metrics.ndcg(ratings, ranks) == pytest.approx(ranking["published_ndcg"], abs=0.012)


@given(task_scores)
def test_gain_agrees_with_scikit_learn(ratings):
    gains, order = [2 ** np.array(ratings) - 1], [-np.arange(len(ratings))]
    assert metrics.dcg(ratings) == pytest.approx(dcg_score(gains, order))
    assert metrics.ndcg(ratings) == pytest.approx(ndcg_score(gains, order))


def test_a_score_of_exactly_three_is_no_task():
    assert metrics.precision_recall_at([3, 3.01], 2) == (0.5, 1)


def test_short_and_empty_lists():
    assert metrics.precision_recall_at([5, 1], 16) == (0.5, 1)
    assert metrics.precision_recall_at([], 1) == metrics.precision_recall_at([1], 1) == (0, 0)
    assert metrics.dcg([]) == metrics.ndcg([]) == metrics.ndcg([0, 0]) == 0


@pytest.mark.parametrize("metric", [metrics.dcg, metrics.ndcg, lambda r: metrics.precision_recall_at(r, 1)])
@pytest.mark.parametrize("ratings", [[4, None], [float("nan")], ["good"], [[1, 2]], [-1], 4])
def test_what_is_no_rating_is_refused(metric, ratings):
    with pytest.raises(InputError, match="list of numbers"):
        metric(ratings)


def test_bad_ranks_and_k_are_refused():
    with pytest.raises(InputError, match="2 ratings but 1 ranks"):
        metrics.ndcg([4, 5], [1])
    with pytest.raises(InputError, match="at least 1"):
        metrics.dcg([4], [0])
    with pytest.raises(InputError, match="k must be"):
        metrics.precision_recall_at([4], 0)


def test_alpha_matches_krippendorffs_worked_example():
    # Krippendorff, "Computing Krippendorff's Alpha-Reliability" (2011): four observers, twelve units.
    observers = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    units = [[int(value) for value in unit if value != "."] for unit in zip(*observers, strict=True)]
    assert metrics.ordinal_alpha(units) == pytest.approx(0.815, abs=0.0005)


@pytest.mark.parametrize("units", [[], [[1], [5]], [[4, 4], [4, 4], [1]]])
def test_alpha_is_undefined_without_varied_pairs(units):
    assert metrics.ordinal_alpha(units) is None


@pytest.mark.parametrize(("raters", "missing"), [(3, 0), (5, 0.2), (10, 0)])
def test_interval_covers_the_truth_as_often_as_it_says(raters, missing):
    def gap(scores):
        return scores[..., :10].mean(axis=-1) - scores[..., 10:].mean(axis=-1)

    random, truth, covered = np.random.default_rng(raters), np.linspace(4, 2, 20), []
    for _ in range(400):
        taste = random.normal(0, 0.3, (raters, 1)) * np.sign(truth - 3)
        table = truth + taste + random.normal(0, 0.8, (raters, 20))
        table[1:][random.random((raters - 1, 20)) < missing] = np.nan
        low, high = metrics.bootstrap_interval(table, gap)
        covered.append(low <= gap(truth) <= high)
    assert 0.92 <= np.mean(covered) <= 0.985


def test_interval_from_one_rater_is_refused():
    with pytest.raises(InputError, match="two of most"):
        metrics.bootstrap_interval(np.ones((1, 4)), np.mean)


def test_docstring_examples_run():
    assert doctest.testmod(metrics).failed == 0
