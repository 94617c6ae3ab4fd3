"""The exact median of a candidate's outliers, from as few runs as will settle it."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from taskmine.mining.baskets import count_shared, intersect
from taskmine.mining.cohesion.branch import Branch, count_live_sessions
from taskmine.mining.cohesion.walk import Goal, sessions_counted
from taskmine.mining.compiled import Flag, Ints, Words, is_raised, kernel, lowest_bit, subroutine
from taskmine.mining.index import Runs
from taskmine.mining.outliers import BEYOND_ANY, Scratch, fewest_outliers, mark_members


class Candidates(NamedTuple):
    partners: Ints  # A row per candidate, of rows of the branch.
    members: Ints  # The same as codes, with the root.
    supports: Ints
    medians: NDArray[np.float64]  # Infinite if beyond the slack. NaN if only whole sessions can tell.


class Tally(NamedTuple):
    """Working memory for one candidate."""

    held: Words
    live: Words
    histogram: Ints  # Sessions by their outliers, up to the slack.


@kernel
def find_medians(
    runs: Runs, branch: Branch, goal: Goal, candidates: Candidates, tally: Tally, scratch: Scratch, stop: Flag
) -> None:
    for row in range(len(candidates.members)):
        if is_raised(stop):
            return
        members, partners = candidates.members[row], candidates.partners[row]
        held, live = branch.held[partners[0]], branch.near[partners[0]]
        for place in range(len(partners)):
            intersect(held, branch.held[partners[place]], tally.held)
            intersect(live, branch.near[partners[place]], tally.live)
            held, live = tally.held, tally.live
        support = candidates.supports[row] = count_shared(held, held)
        counted = sessions_counted(goal, support)
        misses_left = count_live_sessions(live, live, branch.session_ends) - (counted + 1) // 2
        for outliers in range(len(tally.histogram)):
            tally.histogram[outliers] = 0

        mark_members(members, scratch, 1)
        span = _next_bit(live, 0)
        while span < BEYOND_ANY and misses_left >= 0 and 2 * tally.histogram[0] <= counted:
            last, fewest = _next_bit(branch.session_ends, span), BEYOND_ANY
            while span <= last and fewest > 0:
                first_run, stop_run = branch.extents[span, 0], branch.extents[span, 1]
                while span <= last and branch.extents[span, 0] < stop_run:  # Read overlapping spans once.
                    stop_run = branch.extents[span, 1]
                    span = _next_bit(live, span + 1)
                fewest = min(fewest, fewest_outliers(runs, members, first_run, stop_run, scratch))
            if fewest <= goal.slack:
                tally.histogram[fewest] += 1
            else:
                misses_left -= 1
            span = _next_bit(live, last + 1)
        mark_members(members, scratch, 0)
        candidates.medians[row] = _median(tally.histogram, counted)


@subroutine
def _median(histogram: Ints, sessions: int) -> float:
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
