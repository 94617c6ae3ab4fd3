import numpy as np
import pytest

from taskmine import metrics
from taskmine.studies.design import Standing
from taskmine.studies.evaluation import evaluate, is_disputed
from tests.test_metrics import PAPER

NONE = np.nan


def ranked(positions, k, listed=99):
    return [Standing(*((p, -p) if p <= listed else (None, None)), p, p <= min(k, listed)) for p in positions]


TWO_RANKINGS = {"cohesion": ranked([1, 2, 3, 4, 5, 6], 2), "cohesive-itemsets": ranked([4, 3, 2, 1, 5, 6], 2)}


def papers_study():
    """Ten raters whose means are the paper's task scores, with ten controls rated 2."""
    ours, baseline = PAPER["cohesion"], PAPER["cohesive-itemsets"]
    scores = ours["ratings_in_rank_order"]
    # Equal scores are paired off so that the two tops cover all 26, as they do in the paper.
    free = list(enumerate(baseline["ratings_in_rank_order"]))
    places = {}
    for column in reversed(range(26)):
        places[column], _ = pair = next(pair for pair in free if pair[1] == scores[column])
        free.remove(pair)

    def standings(ranks, positions):
        listed = [Standing(ranks[place], -ranks[place], place + 1, ranks[place] <= 16) for place in positions]
        return listed + ranked(range(27, 37), 16, listed=26)

    table = np.array(
        [[(round(score * 10) + rater) // 10 for score in scores + [2] * 10] for rater in range(10)]
    )
    return table.astype(float), {
        "cohesion": standings(ours["ranks"], range(26)),
        "cohesive-itemsets": standings(baseline["ranks"], [places[column] for column in range(26)]),
    }


def test_a_study_like_the_papers_gives_its_tables():
    result = evaluate(*papers_study(), k=16)
    assert (result.raters, result.patterns, result.union, result.tasks) == (10, 36, 26, 18)
    for quality in result.rankings:
        published = PAPER[quality.method]
        assert quality.shared_rank_dcg == pytest.approx(published["published_dcg"], rel=0.01)
        assert quality.shared_rank_ndcg == pytest.approx(published["published_ndcg"], abs=0.012)
        for k, pair in published["precision_recall_at"].items():
            cut = quality.cuts[int(k) - 1]
            assert [cut.precision, cut.recall] == pytest.approx(pair, abs=0.00501)
    ours, baseline = result.rankings
    assert [round(ours.ndcg, 2), round(baseline.ndcg, 2)] == [0.99, 0.86]
    assert (len(ours.top.scores), len(ours.rest.scores), ours.top.least, ours.rest.most) == (16, 20, 3.5, 3.5)
    gap = result.differences[0]
    assert (gap.measure, gap.estimate) == ("ndcg", pytest.approx(ours.ndcg - baseline.ndcg))
    assert 0 < gap.low < gap.estimate < gap.high


def test_unrated_patterns_are_left_out_and_not_counted_as_zero():
    result = evaluate(np.array([[NONE, 5, 2, 4, NONE, 4]]), TWO_RANKINGS, k=2)
    cohesion = result.rankings[0]
    assert cohesion.ndcg == metrics.ndcg([5, 2, 4])
    assert [(cut.rated, cut.precision, cut.recall) for cut in cohesion.cuts] == [
        (0, None, None),
        (1, 1, 1 / 3),
    ]
    assert (cohesion.top.scores, cohesion.rest.scores) == ([5], [2, 4, 4])


def test_a_list_shorter_than_k_is_judged_on_what_it_holds():
    standings = {"tasks": ranked([1, 2, 3], 3, listed=1), "cohesion": ranked([3, 2, 1], 3)}
    tasks = evaluate(np.array([[5.0, 1, 4]]), standings, k=3).rankings[0]
    assert (tasks.cuts[-1].precision, tasks.cuts[-1].recall) == (1, 0.5)
    assert tasks.shared_rank_dcg == metrics.dcg([5, 1, 4], ranks=[1, 2, 2])


@pytest.mark.parametrize(
    ("table", "withheld"),
    [
        (np.empty((0, 6)), {"rankings", "differences", "alpha"}),
        ([[NONE] * 6], {"rankings", "differences", "alpha"}),
        ([[5, 5, NONE, NONE, 1, 1]], {"rankings", "differences", "alpha"}),
        ([[5, 5, 2, 2, 1, 1]], {"differences", "alpha"}),
        ([[5, 5, 2, 2, 1, 1]] * 2, {"differences"}),
        ([[4] * 6] * 3, {"alpha"}),
        ([[5, 5, 2, 2, 1, 1]] * 3, set()),
    ],
)
def test_too_few_ratings_give_a_statement_and_no_figure(table, withheld):
    result = evaluate(np.array(table, float), TWO_RANKINGS, k=2)
    assert set(result.withheld) == withheld
    assert {name for name in ("rankings", "differences", "alpha") if not getattr(result, name)} == withheld


def test_recall_has_no_figure_while_nothing_is_a_task():
    cut = evaluate(np.ones((1, 6)), TWO_RANKINGS, k=2).rankings[0].cuts[-1]
    assert (cut.precision, cut.recall) == (0, None)


def test_equally_good_rankings_are_seldom_told_apart():
    random = np.random.default_rng(6)
    standings = {"cohesion": ranked(range(1, 21), 10), "itemsets": ranked(range(20, 0, -1), 10)}
    gaps = [
        gap
        for _ in range(200)
        for gap in evaluate(random.integers(1, 6, (4, 20)) * 1.0, standings, 10).differences
    ]
    assert np.mean([not gap.low <= 0 <= gap.high for gap in gaps]) <= 0.08


@pytest.mark.parametrize(
    ("values", "disputed"),
    [([], False), ([5], False), ([2, 4], True), ([3, 5], False), ([1] + [5] * 4, False)],
)
def test_dispute_needs_both_sides(values, disputed):
    assert is_disputed(values) is disputed
