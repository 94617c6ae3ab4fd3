"""The exact median of a candidate's outliers, from as few runs as will settle it."""

import math
import threading
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from taskmine.mining.baskets import Baskets, Partners, count_shared, intersect
from taskmine.mining.budget import Budget
from taskmine.mining.cohesion.branch import Branch, count_live_sessions
from taskmine.mining.cohesion.walk import Goal, sessions_counted
from taskmine.mining.compiled import Flag, Ints, Words, is_raised, kernel, lowest_bit, prefetch, subroutine
from taskmine.mining.index import LogIndex, Runs
from taskmine.mining.outliers import BEYOND_ANY, Scratch, fewest_outliers, mark_members, outliers_in


class _Batch(NamedTuple):
    partners: Ints  # A row per candidate, of rows of the branch.
    members: Ints  # The same as codes, with the root.
    supports: Ints
    medians: NDArray[np.float64]  # Infinite if beyond the slack. NaN if only whole sessions can tell.


class _Tally(NamedTuple):
    """Working memory for one candidate."""

    held: Words
    live: Words
    histogram: Ints  # Sessions by their outliers, up to the slack.


class Scorer(threading.local):
    """Each thread that uses it gets working memory of its own."""

    def __init__(self, index: LogIndex, budget: Budget) -> None:
        self._index, self._budget, self._scratch = index, budget, Scratch.for_index(index)

    def score(
        self, partners: Partners, branch: Branch, goal: Goal, rows: Ints
    ) -> tuple[Ints, NDArray[np.float64], Ints]:
        """The candidates' members, scores and supports. A score is minus infinity if beyond the slack."""
        count, size = len(rows), rows.shape[1] + 1
        members = np.full((count, size), partners.root_code, np.int32)
        members[:, 1:] = partners.codes[rows]
        members.sort()
        batch = _Batch(rows, members, np.zeros(count, np.int32), np.full(count, np.inf))
        tally = _Tally(branch.held[0].copy(), branch.near[0].copy(), np.empty(goal.slack + 1, np.int32))
        find_medians(self._index.runs, branch, goal, batch, tally, self._scratch, self._budget.stop)
        # With exactly half its sessions within the slack, a median lies midway to a count beyond it.
        for row in np.isnan(batch.medians).nonzero()[0]:
            self._budget.check()
            sessions = self._index.sessions_holding(members[row])
            outliers = np.sort(outliers_in(self._index, members[row], sessions, self._scratch))
            middle = sessions_counted(goal, len(sessions)) // 2
            batch.medians[row] = (outliers[middle - 1] + outliers[middle]) / 2
        return members, size - batch.medians, batch.supports


def single_operations(baskets: Baskets) -> tuple[Ints, NDArray[np.float64], Ints]:
    """The sets of one, scored. They have no outliers."""
    return baskets.codes[:, None], np.ones(len(baskets.codes)), baskets.index.supports[baskets.codes]


@kernel
def find_medians(
    runs: Runs, branch: Branch, goal: Goal, batch: _Batch, tally: _Tally, scratch: Scratch, stop: Flag
) -> None:
    for row in range(len(batch.members)):
        if is_raised(stop):
            return
        held, live = branch.held[batch.partners[row, 0]], branch.near[batch.partners[row, 0]]
        for place in range(batch.partners.shape[1]):
            intersect(held, branch.held[batch.partners[row, place]], tally.held)
            intersect(live, branch.near[batch.partners[row, place]], tally.live)
            held, live = tally.held, tally.live
        support = batch.supports[row] = count_shared(held, held)
        counted, members = sessions_counted(goal, support), batch.members[row]
        for outliers in range(goal.slack + 1):
            tally.histogram[outliers] = 0

        # Read live sessions until too many have missed the slack, or most are known to have no outliers.
        misses_left = count_live_sessions(live, live, branch.session_ends) - (counted + 1) // 2
        span = _next_bit(live, 0)
        mark_members(members, scratch, 1)
        while span < BEYOND_ANY and misses_left >= 0 and 2 * tally.histogram[0] <= counted:
            last, fewest = _next_bit(branch.session_ends, span), BEYOND_ANY
            while span <= last and fewest > 0:
                first_run, stop_run = branch.extents[span, 0], branch.extents[span, 1]
                while span <= last and branch.extents[span, 0] < stop_run:  # Read overlapping spans once.
                    stop_run = branch.extents[span, 1]
                    span = _next_bit(live, span + 1)
                if span < BEYOND_ANY:
                    _prefetch_runs(runs, branch.extents[span, 0])
                fewest = min(fewest, fewest_outliers(runs, members, first_run, stop_run, scratch))
            if fewest <= goal.slack:
                tally.histogram[fewest] += 1
            else:
                misses_left -= 1
            span = _next_bit(live, last + 1)
        mark_members(members, scratch, 0)
        batch.medians[row] = _median(tally.histogram, counted)


@subroutine
def _prefetch_runs(runs: Runs, first_run: int) -> None:
    for run in range(first_run, first_run + 32, 16):  # Two cache lines.
        prefetch(runs.operations, run)
        prefetch(runs.starts, run)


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
