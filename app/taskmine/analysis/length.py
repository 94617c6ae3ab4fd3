"""Longer sessions hold more of everything. Does a difference remain once that is allowed for?"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from taskmine.analysis.contrast import (
    Codes,
    Contrast,
    Floats,
    Sample,
    contrast,
    divide,
    effective_users,
    normal_margin,
    squared_user_residuals,
    student_margin,
)
from taskmine.analysis.usage import presence, totals

SESSIONS_PER_STRATUM = 20
MAX_STRATA = 256
# Matching on length that keeps less of the information than this has too little left to answer with.
LEAST_INFORMATION = 0.25
# Without matching, a task must outgrow the others by this power, since growth need not be proportional.
UNMATCHED_POWER = 1.25


class Sizes(NamedTuple):
    """In events."""

    of_session: Codes
    of_task: Floats  # The mean over its occurrences.


class LengthCheck(NamedTuple):
    """Per task."""

    remains: NDArray[np.bool_]
    matched_difference: Floats  # Between sessions of like length; NaN where there are too few.


def check_length(
    counts: csr_array, sizes: Sizes, sample: Sample, plain: Contrast, error_rate: float
) -> LengthCheck:
    """A difference remains if it shows between sessions of like length, and the task outgrows the others.

    Matching alone is fooled when something else, such as one task that really differs, takes up room on one
    side. It is impossible when the sides' lengths barely overlap, or when length gives the task away.
    """
    matched = contrast(presence(counts), sample, _strata(sizes.of_session, sample.weight), error_rate)
    can_match = matched.information > LEAST_INFORMATION * plain.information
    shows = matched.difference * np.sign(plain.difference) > matched.margin

    higher = (plain.difference < 0).astype(np.int64)
    averaging = sample._replace(weight=sample.weight / np.bincount(sample.side, sample.weight)[sample.side])
    means = totals(counts, sample.side, 2, averaging.weight)
    allowed = _typical_growth(means, sizes, averaging, higher) ** np.where(can_match, 1, UNMATCHED_POWER)
    outgrows = allowed <= 1
    if (~outgrows & (np.abs(plain.difference) > plain.margin)).any():
        outgrows |= _exceeds(counts, means, averaging, higher, np.maximum(allowed, 1), error_rate)
    return LengthCheck(outgrows & (shows | ~can_match), np.where(can_match, matched.difference, np.nan))


def _strata(lengths: Codes, weight: Floats) -> Codes:
    """Bands of like length and like weight. They narrow as sessions grow in number, down to one length."""
    bands = np.clip(weight.sum() ** 2 / np.square(weight).sum() // SESSIONS_PER_STRATUM, 4, MAX_STRATA)
    at_length = np.bincount(lengths, weight)
    middle = (np.cumsum(at_length) - at_length / 2) / at_length.sum()
    strata: Codes = (middle * bands).astype(np.int64)[lengths]
    return strata


def _typical_growth(means: Floats, sizes: Sizes, averaging: Sample, higher: Codes) -> Floats:
    """How many times as much a task's higher side has: the median over the other tasks and other events."""
    other_events = (
        np.bincount(averaging.side, averaging.weight * sizes.of_session)[:, None] - means * sizes.of_task
    )
    growth = np.ones(len(higher))
    for task, side in enumerate(higher):
        amounts = np.column_stack([np.delete(means, task, axis=1), other_events[:, task]])
        amounts = amounts[:, amounts.min(axis=0) > 1e-9]
        if amounts.size:
            growth[task] = np.sort(amounts[side] / amounts[1 - side])[amounts.shape[1] // 2]
    return growth


def _exceeds(
    counts: csr_array, means: Floats, averaging: Sample, higher: Codes, factor: Floats, error_rate: float
) -> NDArray[np.bool_]:
    """Whether a task's occurrences per session on its higher side pass `factor` times those on the other."""
    side, weight = averaging.side, averaging.weight
    tasks = np.arange(len(higher))
    high, low = (higher, tasks), (1 - higher, tasks)
    variance = np.array(
        [squared_user_residuals(counts, averaging, weight * (side == one), side, means) for one in (0, 1)]
    )
    # The factor is itself a median of noisy ratios, and a median varies π/2 times as much as a mean.
    factor_noise = np.median(divide(variance, means**2).sum(axis=0)) * np.pi / 2 / max(1, len(tasks) - 1)
    seen = variance[high] + factor**2 * (variance[low] + factor_noise * means[low] ** 2)

    # Short sessions may hold a task nowhere by luck, so the spread is also modelled from both sides at once.
    sessions = 1 / np.bincount(side, weight**2)
    sessions_high, sessions_low = sessions[higher], sessions[1 - higher]
    pooled = sessions @ means / (factor * sessions_high + sessions_low)
    dispersion = divide(totals(counts.power(2), side, 2, weight)[high], means[high]) - means[high]
    modelled = dispersion * pooled * factor * (1 / sessions_high + factor / sessions_low)

    users = min(effective_users(averaging, weight, one) for one in (0, 1))
    margin = np.maximum(student_margin(seen, users, error_rate), normal_margin(modelled, error_rate))
    exceeds: NDArray[np.bool_] = means[high] - factor * means[low] > margin
    return exceeds
