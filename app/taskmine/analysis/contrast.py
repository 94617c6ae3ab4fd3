"""The difference between two sides in each task's rate, with users as the independent units."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import stdtrit

from taskmine.analysis.usage import totals
from taskmine.log import offsets_of

Floats = NDArray[np.float64]
Codes = NDArray[np.int64]

USERS_PER_BLOCK = 8192


class Sample(NamedTuple):
    """The sessions under comparison, a row each, in order of user."""

    side: Codes  # 0 or 1.
    user: Codes  # Numbered from 0.
    weight: Floats  # Shares out one unit for each user, so that a heavy user is still one user.


class Contrast(NamedTuple):
    """Per task."""

    difference: Floats  # Side 0 less side 1.
    margin: Floats  # Half the width of its interval.
    information: Floats  # How much there was to learn from; only its ratios mean anything.


def contrast(holds: csr_array, sample: Sample, stratum: Codes, error_rate: float) -> Contrast:
    """Compare the sides within each stratum, and pool the differences with Mantel and Haenszel's weights.

    The margin is the wider of two. One comes from the spread seen among users. That spread is nil when
    nobody on a small side happens to do a task, so the other comes from a model in which the sides are alike.
    """
    strata = int(stratum.max()) + 1
    cell = 2 * stratum + sample.side
    cell_weight = np.bincount(cell, sample.weight, 2 * strata).reshape(strata, 2)
    share = divide(cell_weight, cell_weight.sum(axis=1, keepdims=True))
    overlap = cell_weight[:, 0] * share[:, 1]
    if not overlap.any():
        nothing = np.zeros(holds.shape[1])
        return Contrast(nothing, nothing + np.inf, nothing)
    per_weight = divide(np.outer(overlap / overlap.sum(), [1, -1]), cell_weight)
    coefficient = sample.weight * per_weight.ravel()[cell]
    difference = coefficient @ holds

    weight = sample.weight * (overlap > 0)[stratum]
    stratum_weight = np.bincount(stratum, weight, strata)[:, None]
    rate = divide(totals(holds, stratum, strata, weight), stratum_weight)
    spread = np.maximum(rate * (1 - rate), 0)
    # A rate fitted to few sessions hugs them, and so understates how they vary.
    leverage = divide(np.bincount(stratum, weight**2, strata)[:, None], stratum_weight**2)
    squares = np.bincount(stratum, coefficient**2, strata)
    independent = squares @ divide(spread, 1 - leverage)

    offset = np.column_stack([share[:, 1], -share[:, 0]]).reshape(-1, 1)
    fitted = np.repeat(rate, 2, axis=0) + offset * difference
    seen = squared_user_residuals(holds, sample, coefficient, cell, fitted)

    alike = _likeness_within_users(holds, sample._replace(weight=weight), stratum, rate)
    clustering = np.square(np.bincount(sample.user, coefficient)).sum() / squares.sum()
    modelled = independent * (1 + alike * (clustering - 1))

    users = min(effective_users(sample, coefficient, side) for side in (0, 1))
    margin = np.maximum(student_margin(seen, users, error_rate), normal_margin(modelled, error_rate))
    return Contrast(difference, margin, overlap @ spread)


def squared_user_residuals(
    table: csr_array, sample: Sample, coefficient: Floats, cell: Codes, fitted: Floats
) -> Floats:
    """Weigh each session's departure from its cell's fit, add them up by user, and sum the squares.

    This is the cluster-robust variance. A user on both sides is one term, so pairing comes free.
    """
    by_user = offsets_of(np.bincount(sample.user))
    total = np.zeros(table.shape[1])
    for first in range(0, len(by_user) - 1, USERS_PER_BLOCK):
        bounds = by_user[first : first + USERS_PER_BLOCK + 1]
        rows, starts, users = slice(bounds[0], bounds[-1]), bounds - bounds[0], len(bounds) - 1
        observed = totals(table, sample.user[rows] - first, users, coefficient[rows], rows.start)
        expected = csr_array((coefficient[rows], cell[rows], starts), shape=(users, len(fitted)))
        residuals = expected @ fitted - observed
        total += np.einsum("ut,ut->t", residuals, residuals)
    return total


def effective_users(sample: Sample, coefficient: Floats, side: int) -> float:
    """How many equally weighted users a side is worth (Kish)."""
    per_user = np.bincount(sample.user, coefficient * (sample.side == side))
    return float(per_user.sum() ** 2 / np.square(per_user).sum())


def student_margin(variance: Floats, users: float, error_rate: float) -> Floats:
    if users < 1.5:
        return np.full_like(variance, np.inf)
    margin: Floats = stdtrit(users - 1, 1 - error_rate / 2) * np.sqrt(variance * users / (users - 1))
    return margin


def normal_margin(variance: Floats, error_rate: float) -> Floats:
    return NormalDist().inv_cdf(1 - error_rate / 2) * np.sqrt(np.maximum(variance, 0))


def divide(top: NDArray[np.number], bottom: NDArray[np.number]) -> Floats:
    """0 where there is nothing to divide by."""
    top, bottom = np.broadcast_arrays(top, bottom)
    quotients = np.zeros(top.shape)
    np.divide(top, bottom, out=quotients, where=bottom > 0)
    return quotients


def _likeness_within_users(holds: csr_array, sample: Sample, stratum: Codes, rate: Floats) -> Floats:
    """The correlation between two sessions of one user, from 0 to 1."""
    weight, strata = sample.weight, len(rate)
    pairs = np.square(np.bincount(sample.user, weight)).sum() - np.square(weight).sum()
    if pairs < 1e-6:
        return np.zeros(holds.shape[1])
    held = totals(holds, stratum, strata, weight**2)
    with_itself = (held * (1 - 2 * rate)).sum(axis=0) + np.bincount(stratum, weight**2, strata) @ rate**2
    covariance = (squared_user_residuals(holds, sample, weight, stratum, rate) - with_itself) / pairs
    variance = np.bincount(stratum, weight, strata) @ (rate * (1 - rate)) / weight.sum()
    return np.clip(divide(covariance, variance), 0, 1)
