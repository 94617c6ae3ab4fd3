"""The exact median of a candidate's outliers, from as few runs as will settle it."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from taskmine.mining.baskets import Baskets, Partners, count_shared, intersect
from taskmine.mining.budget import Budget
from taskmine.mining.cohesion.branch import Branch, count_live_sessions
from taskmine.mining.cohesion.walk import Goal, sessions_counted
from taskmine.mining.compiled import Flag, Ints, Words, is_raised, lowest_bit, prefetch, subroutine
from taskmine.mining.index import LogIndex, Runs
from taskmine.mining.outliers import BEYOND_ANY, Scratch, fewest_outliers, mark_members, outliers_in

FETCHED_AT_ONCE = 3
FETCH_AHEAD = 32  # In spans, live or not.


class Batch(NamedTuple):
    """Candidates with one root and size."""

    partners: Ints  # A row per candidate, of rows of the branch.
    members: Ints  # The same as codes, with the root.
    supports: Ints
    medians: NDArray[np.float64]  # Infinite if beyond the slack. NaN if only whole sessions can tell.

    @classmethod
    def of(cls, partners: Ints) -> "Batch":
        count, size = len(partners), partners.shape[1] + 1
        return cls(partners, np.empty((count, size), np.int32), np.empty(count, np.int32), np.empty(count))


class Tally(NamedTuple):
    """Working memory for one candidate."""

    held: Words
    live: Words
    histogram: Ints  # Sessions by their outliers, up to the slack.


def scored(
    index: LogIndex, goal: Goal, batch: Batch, count: int, scratch: Scratch, budget: Budget
) -> tuple[Ints, NDArray[np.float64], Ints]:
    """The members, scores and supports of those of the first candidates that are not beyond the slack."""
    rows = (batch.medians[:count] != math.inf).nonzero()[0]
    members, medians = np.sort(batch.members[rows]), batch.medians[rows]
    # With exactly half its sessions within the slack, a median lies midway to a count beyond it.
    for row in np.isnan(medians).nonzero()[0]:
        budget.check()
        sessions = index.sessions_holding(members[row])
        outliers = np.sort(outliers_in(index, members[row], sessions, scratch))
        middle = sessions_counted(goal, len(sessions)) // 2
        medians[row] = (outliers[middle - 1] + outliers[middle]) / 2
    return members, members.shape[1] - medians, batch.supports[rows]


def single_operations(baskets: Baskets) -> tuple[Ints, NDArray[np.float64], Ints]:
    """The sets of one, scored. They have no outliers."""
    return baskets.codes[:, None], np.ones(len(baskets.codes)), baskets.index.supports[baskets.codes]


@subroutine
def find_medians(
    runs: Runs,
    partners: Partners,
    branch: Branch,
    goal: Goal,
    batch: Batch,
    count: int,
    tally: Tally,
    scratch: Scratch,
    stop: Flag,
) -> None:
    """Fill in the rest of the batch's first rows."""
    for row in range(count):
        batch.members[row, -1], batch.medians[row] = partners.root_code, math.inf
        if is_raised(stop):
            continue
        held, live = branch.held[batch.partners[row, 0]], branch.near[batch.partners[row, 0]]
        for place in range(batch.partners.shape[1]):
            intersect(held, branch.held[batch.partners[row, place]], tally.held)
            intersect(live, branch.near[batch.partners[row, place]], tally.live)
            held, live = tally.held, tally.live
            batch.members[row, place] = partners.codes[batch.partners[row, place]]
        support = batch.supports[row] = count_shared(held, held)
        mark_members(batch.members[row], scratch, 1)
        counted = sessions_counted(goal, support)
        batch.medians[row] = _read_sessions(runs, branch, batch.members[row], counted, tally, scratch)
        mark_members(batch.members[row], scratch, 0)


@subroutine
def _read_sessions(
    runs: Runs, branch: Branch, members: Ints, counted: int, tally: Tally, scratch: Scratch
) -> float:
    """Read live sessions until the median is settled.

    `floor` is the least that the median could be, were every unread session free of outliers. How far under
    it a session lies changes nothing, so each is read only until it gets there.
    """
    live, histogram, slack = tally.live, tally.histogram, len(tally.histogram) - 1
    for outliers in range(slack + 1):
        histogram[outliers] = 0
    spare = count_live_sessions(live, live, branch.session_ends) - (counted + 1) // 2
    floor = under = over = 0  # And the sessions read that are at most the floor, and above it.
    span = fetched = _next_bit(live, 0)
    while span < BEYOND_ANY and 2 * under <= counted:
        last, fewest = _next_bit(branch.session_ends, span), BEYOND_ANY
        while span <= last and fewest > floor:
            first_run, stop_run = branch.extents[span, 0], branch.extents[span, 1]
            while span <= last and branch.extents[span, 0] < stop_run:  # Read overlapping spans once.
                stop_run = branch.extents[span, 1]
                span = _next_bit(live, span + 1)
            if fetched < span + FETCH_AHEAD:
                fetched = _fetch_runs(runs, branch, live, max(fetched, span))
            fewest = min(fewest, fewest_outliers(runs, members, first_run, stop_run, scratch))
        histogram[min(fewest, slack)] += fewest <= slack
        under, over = under + (fewest <= floor), over + (fewest > floor)
        while over > spare:
            floor += 1
            if floor > slack:
                return math.inf
            under, over = under + histogram[floor], over - histogram[floor]
        if span <= last:
            span = _next_bit(live, last + 1)
    return _median(histogram, counted)


@subroutine
def _fetch_runs(runs: Runs, branch: Branch, live: Words, span: int) -> int:
    """Start fetching a few live spans from this one on, and give the next. So the fetching gets ahead."""
    for _ in range(FETCHED_AT_ONCE):
        if span < BEYOND_ANY:
            for run in range(branch.extents[span, 0], branch.extents[span, 0] + 32, 16):  # Two cache lines.
                prefetch(runs.operations, run)
                prefetch(runs.starts, run)
            span = _next_bit(live, span + 1)
    return span


@subroutine
def _median(histogram: Ints, sessions: int) -> float:
    """The median over that many sessions, of which the histogram has the best."""
    within, lower = 0, -1
    for outliers in range(len(histogram)):
        within += histogram[outliers]
        if lower < 0 and 2 * within >= sessions:
            lower = outliers
        if 2 * within > sessions:
            return (lower + outliers) / 2
    return math.inf if lower < 0 else math.nan


@subroutine
def _next_bit(bitset: Words, start: int) -> int:
    """The first set bit from `start` on."""
    wanted = ~np.uint64(0) << np.uint64(start & 63)
    for word in range(start >> 6, len(bitset)):
        if bitset[word] & wanted:
            return int(word * 64 + lowest_bit(bitset[word] & wanted))
        wanted = ~np.uint64(0)
    return BEYOND_ANY
