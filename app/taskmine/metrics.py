"""How well a ranking agrees with ratings, and raters with each other.

`ratings` always means the patterns' task scores (mean ratings) in the ranking's order, best rank first.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from taskmine.errors import InputError

TASK_THRESHOLD = 3  # A pattern whose task score is above this counts as a task.
RESAMPLES = 1000

Floats = NDArray[np.float64]


def dcg(ratings: ArrayLike, ranks: ArrayLike | None = None) -> float:
    """Discounted cumulative gain: the sum of (2^rating - 1) / log2(position + 1).

    With `ranks`, tied patterns are all discounted at their shared rank, as in the paper's Table 4.

    >>> round(dcg([3, 1]), 2), dcg([3, 1], ranks=[1, 1])
    (7.63, 8.0)
    """
    scores = _numbers(ratings, "ratings", least=0)
    positions = np.arange(1, len(scores) + 1) if ranks is None else _numbers(ranks, "ranks", least=1)
    if len(positions) != len(scores):
        raise InputError(f"There are {len(scores)} ratings but {len(positions)} ranks.")
    return float(cumulative_gain(scores, positions))


def ndcg(ratings: ArrayLike, ranks: ArrayLike | None = None) -> float:
    """DCG as a share of the ideal order's, or 0 where nothing has any gain.

    With `ranks`, equal ratings share a rank in the ideal order too, and with large ties it can pass 1.

    >>> ndcg([5, 4, 1]), round(ndcg([1, 4, 5]), 2)
    (1.0, 0.63)
    """
    gain = dcg(ratings, ranks)
    ideal = -np.sort(-np.asarray(ratings, dtype=np.float64))
    ideal_ranks = None if ranks is None else np.searchsorted(-ideal, -ideal) + 1
    return gain / dcg(ideal, ideal_ranks) if gain else 0.0


def precision_recall_at(ratings: ArrayLike, k: int) -> tuple[float, float]:
    """The share of the first k patterns that are tasks, and the share of all tasks that are among them.

    A list shorter than k is judged on what it holds. A share of nothing is 0.

    >>> precision_recall_at([4.8, 2.5, 4.1, 3.5, 3.0, 4.4], k=2)
    (0.5, 0.25)
    """
    if not isinstance(k, int | np.integer) or k < 1:
        raise InputError(f"k must be a whole number of at least 1, not {k!r}.")
    is_task = _numbers(ratings, "ratings", least=0) > TASK_THRESHOLD
    found = int(is_task[:k].sum())
    return (found / len(is_task[:k]), found / int(is_task.sum())) if found else (0.0, 0.0)


def cumulative_gain(scores: Floats, positions: ArrayLike) -> Floats:
    """DCG along the last axis, unchecked, so that every resample of a bootstrap is done at once."""
    gains: Floats = (np.exp2(scores) - 1) @ (1 / np.log2(np.add(positions, 1)))
    return gains


def ordinal_alpha(ratings_by_pattern: Sequence[Sequence[int]]) -> float | None:
    """Krippendorff's alpha for ordered values: 1 is full agreement and 0 is chance.

    Patterns rated once say nothing about agreement and are left out. It is undefined, and None, when the
    remaining ratings are all the same.

    >>> ordinal_alpha([[1, 1], [5, 5, 5], [3]])
    1.0
    """
    units = [unit for unit in ratings_by_pattern if len(unit) > 1]
    values = sorted({value for unit in units for value in unit})
    if len(values) < 2:
        return None
    counts = np.array([np.bincount(np.searchsorted(values, unit), minlength=len(values)) for unit in units])
    totals = counts.sum(axis=0)
    # The ordinal distance between two values is the gap between their mid-ranks among all ratings.
    mid_ranks = np.cumsum(totals) - totals / 2
    distances = np.subtract.outer(mid_ranks, mid_ranks) ** 2
    coincidences = (counts.T / (counts.sum(axis=1) - 1)) @ counts
    by_chance = np.outer(totals, totals) / (totals.sum() - 1)
    return float(1 - (coincidences * distances).sum() / (by_chance * distances).sum())


def bootstrap_interval(
    table: Floats, statistic: Callable[[Floats], Floats], level: float = 0.95, seed: int = 0
) -> tuple[Floats, Floats]:
    """An interval for a statistic of the task scores, had other raters like these been asked.

    `table` has a row per rater and a column per pattern, with NaN for no rating. `statistic` takes task
    scores along its last axis, and may give several figures along its first. Raters are reweighted (Rubin's
    Bayesian bootstrap) and not redrawn, so no resample leaves a pattern unrated. Percentiles are far too
    narrow for a handful of raters, so the interval is Student's, around the bootstrap's standard error.
    """
    from scipy.special import stdtrit

    rated = ~np.isnan(table)
    raters = float(np.median(rated.sum(axis=0)))
    if raters < 2 or not rated.any(axis=0).all():
        raise InputError("An interval needs a rating of every pattern, and two of most.")
    weights = np.random.default_rng(seed).standard_exponential((RESAMPLES, len(table)))
    resampled = statistic((weights @ np.nan_to_num(table)) / (weights @ rated))
    # Dirichlet weights shrink a mean's variance by (n - 1) / (n + 1).
    error = resampled.std(axis=-1) * np.sqrt((raters + 1) / (raters - 1))
    margin = stdtrit(raters - 1, (1 + level) / 2) * error
    estimate = statistic(np.nanmean(table, axis=0))
    return estimate - margin, estimate + margin


def _numbers(values: ArrayLike, name: str, least: int) -> Floats:
    problem = f"The {name} must be a list of numbers of at least {least}. Leave out patterns that have none."
    try:
        numbers = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(problem) from error
    if numbers.ndim != 1 or not (np.isfinite(numbers) & (numbers >= least)).all():
        raise InputError(problem)
    return numbers
