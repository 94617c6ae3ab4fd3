"""The paper's evaluation, from a table of ratings: a row per rater, a column per pattern, NaN for none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from taskmine import metrics
from taskmine.metrics import Floats
from taskmine.mining.methods import METHODS
from taskmine.studies.design import Standing

RATERS_FOR_INTERVALS = 3
PATTERNS_FOR_AGREEMENT = 5


@dataclass(frozen=True)
class Box:
    """The task scores of a group of patterns."""

    scores: list[float]
    mean: float
    least: float
    lower_quartile: float
    median: float
    upper_quartile: float
    most: float


@dataclass(frozen=True)
class Cut:
    k: int
    rated: int  # Of the first k. The figures leave out the others.
    precision: float | None
    recall: float | None  # None while no pattern counts as a task.


@dataclass(frozen=True)
class Quality:
    method: str
    dcg: float
    ndcg: float
    shared_rank_dcg: float
    shared_rank_ndcg: float
    cuts: list[Cut]
    top: Box
    rest: Box | None


@dataclass(frozen=True)
class Difference:
    """The first ranking's figure less the second's, with its 95% interval."""

    first: str
    second: str
    measure: str
    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class Evaluation:
    raters: int
    ratings: int
    patterns: int
    rated: int
    tasks: int  # Patterns whose task score is above 3.
    union: int  # Rated patterns in any ranking's top.
    rankings: list[Quality]
    differences: list[Difference]
    alpha: float | None
    withheld: dict[str, str]  # Why `rankings`, `differences` or `alpha` has no figure.


def evaluate(table: Floats, standings: Mapping[str, Sequence[Standing]], k: int) -> Evaluation:
    """`standings` gives, by method, one entry per column of the table."""
    given = ~np.isnan(table)
    rated = given.sum(axis=0) > 0
    ratings = table[given.any(axis=1)][:, rated]
    scores = np.nanmean(ratings, axis=0) if rated.any() else np.empty(0)
    views = [_View(method, column, rated) for method, column in standings.items()]
    in_union = np.any([view.top for view in views], axis=0)

    withheld = {}
    if thin := [view for view in views if not view.top.any() or 2 * view.top.sum() < view.top_size]:
        withheld["rankings"] = withheld["differences"] = (
            "Too few ratings to judge the rankings: half of each one's top needs a rating. "
            + " ".join(f"{METHODS[v.method].title} has {v.top.sum()} of {v.top_size}." for v in thin)
        )
    elif len(views) == 1:
        withheld["differences"] = "This study has one ranking, so there is nothing to compare it with."
    elif np.median(given[:, rated][:, in_union].sum(axis=0)) < RATERS_FOR_INTERVALS:
        withheld["differences"] = (
            f"Too few ratings to tell a difference from chance: most patterns need {RATERS_FOR_INTERVALS}."
        )
    alpha, why_not = _agreement(ratings)
    if alpha is None:
        withheld["alpha"] = why_not
    return Evaluation(
        raters=len(ratings),
        ratings=int(given.sum()),
        patterns=len(rated),
        rated=int(rated.sum()),
        tasks=int((scores > metrics.TASK_THRESHOLD).sum()),
        union=int(in_union.sum()),
        rankings=[] if "rankings" in withheld else [view.quality(scores, in_union, k) for view in views],
        differences=[] if "differences" in withheld else _differences(ratings, views, in_union),
        alpha=alpha,
        withheld=withheld,
    )


def is_disputed(values: Sequence[int]) -> bool:
    """A quarter or more of the raters say it is a task, and a quarter or more say it is not."""
    sides = sum(value >= 4 for value in values), sum(value <= 2 for value in values)
    return bool(values) and 4 * min(sides) >= len(values)


class _View:
    """The rated patterns as one ranking sees them."""

    def __init__(self, method: str, standings: Sequence[Standing], rated: NDArray[np.bool_]) -> None:
        self.method = method
        self.top_size = sum(standing.top for standing in standings)
        self.standings = [
            standing for standing, has_rating in zip(standings, rated, strict=True) if has_rating
        ]
        self.top = np.array([standing.top for standing in self.standings], np.bool_)
        self.positions = np.array([standing.position for standing in self.standings], np.int64)

    def order(self, among: NDArray[np.bool_]) -> NDArray[np.intp]:
        """The marked patterns' columns, best first."""
        return np.flatnonzero(among)[np.argsort(self.positions[among])]

    def quality(self, scores: Floats, in_union: NDArray[np.bool_], k: int) -> Quality:
        order = self.order(in_union)
        ties = [(self.standings[column].rank, self.standings[column].score) for column in order]
        shared_ranks = [ties.index(tie) + 1 for tie in ties]
        return Quality(
            method=self.method,
            dcg=metrics.dcg(scores[order]),
            ndcg=metrics.ndcg(scores[order]),
            shared_rank_dcg=metrics.dcg(scores[order], shared_ranks),
            shared_rank_ndcg=metrics.ndcg(scores[order], shared_ranks),
            cuts=[self._cut(scores, depth) for depth in range(1, k + 1)],
            top=_box(scores[self.top]),
            rest=None if self.top.all() else _box(scores[~self.top]),
        )

    def _cut(self, scores: Floats, k: int) -> Cut:
        # A list shorter than k is not padded with the patterns that tie last in it.
        rated = int((self.top & (self.positions <= k)).sum())
        if not rated:
            return Cut(k, 0, None, None)
        precision, recall = metrics.precision_recall_at(scores[np.argsort(self.positions)], rated)
        return Cut(k, rated, precision, recall if (scores > metrics.TASK_THRESHOLD).any() else None)


def _box(scores: Floats) -> Box:
    return Box(
        sorted(scores.tolist()), float(scores.mean()), *np.quantile(scores, [0, 0.25, 0.5, 0.75, 1]).tolist()
    )


def _differences(ratings: Floats, views: Sequence[_View], in_union: NDArray[np.bool_]) -> list[Difference]:
    ratings, positions = ratings[:, in_union], np.arange(1, in_union.sum() + 1)
    compared = [(*pair, measure) for pair in combinations(views, 2) for measure in ("ndcg", "top_score")]

    def gaps(scores: Floats) -> Floats:
        ideal = metrics.cumulative_gain(np.sort(scores), positions[::-1])
        figures = {}
        for view in views:
            places = np.argsort(np.argsort(view.positions[in_union])) + 1
            figures[view, "ndcg"] = metrics.cumulative_gain(scores, places) / ideal
            figures[view, "top_score"] = scores[..., view.top[in_union]].mean(axis=-1)
        return np.array([figures[first, name] - figures[second, name] for first, second, name in compared])

    lows, highs = (ends.tolist() for ends in metrics.bootstrap_interval(ratings, gaps))
    return [
        Difference(first.method, second.method, measure, (low + high) / 2, low, high)
        for (first, second, measure), low, high in zip(compared, lows, highs, strict=True)
    ]


def _agreement(ratings: Floats) -> tuple[float | None, str]:
    units = [column[~np.isnan(column)].astype(int).tolist() for column in ratings.T]
    if sum(len(unit) > 1 for unit in units) < PATTERNS_FOR_AGREEMENT:
        return None, f"Too few ratings to measure agreement: {PATTERNS_FOR_AGREEMENT} patterns need two each."
    return metrics.ordinal_alpha(units), "Every rating is the same, so agreement cannot be told from habit."
