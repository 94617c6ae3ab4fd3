"""The exact median of a candidate's outliers, from as few runs as will settle it."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from taskmine.mining.baskets import Baskets, Partners, count_shared, intersect
from taskmine.mining.budget import Budget
from taskmine.mining.cohesion.branch import Branch, count_live_sessions
from taskmine.mining.cohesion.live import Few, read_sessions, take_sessions
from taskmine.mining.cohesion.walk import Goal, sessions_counted
from taskmine.mining.compiled import Flag, Ints, Words, is_raised, subroutine
from taskmine.mining.index import LogIndex, Runs
from taskmine.mining.outliers import Scratch, mark_members, outliers_in
from taskmine.mining.ranking import PADDING


class Batch(NamedTuple):
    """Candidates with one root. Rows are padded at their end."""

    partners: Ints  # A row per candidate, of rows of the branch.
    members: Ints  # The rest have a row per candidate that is kept. These are codes, with the root's.
    supports: Ints
    medians: NDArray[np.float64]  # NaN if only whole sessions can tell.

    @classmethod
    def of(cls, partners: Ints) -> "Batch":
        count, size = len(partners), partners.shape[1] + 1
        return cls(partners, np.empty((count, size), np.int32), np.empty(count, np.int32), np.empty(count))


class Tally(NamedTuple):
    """Working memory for one candidate."""

    held: Words
    live: Words
    histogram: Ints  # Sessions by their outliers, up to the slack.
    few: Few


def scored(
    index: LogIndex, goal: Goal, batch: Batch, count: int, scratch: Scratch, budget: Budget
) -> tuple[Ints, NDArray[np.float64], Ints]:
    """The members, scores and supports of the candidates that were kept."""
    members = np.sort(batch.members[:count].view(np.uint32)).view(np.int32)  # So the padding stays last.
    sizes, medians = (members != PADDING).sum(axis=1), batch.medians[:count]
    # With exactly half its sessions within the slack, a median lies midway to a count beyond it.
    for row in np.isnan(medians).nonzero()[0]:
        budget.check()
        own = members[row, : sizes[row]]
        sessions = index.sessions_holding(own)
        outliers = np.sort(outliers_in(index, own, sessions, scratch))
        middle = sessions_counted(goal, len(sessions)) // 2
        medians[row] = (outliers[middle - 1] + outliers[middle]) / 2
    return members, sizes - medians, batch.supports[:count].copy()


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
) -> int:
    """Score the batch's first candidates, and give the number that are not beyond the slack."""
    kept = 0
    for row in range(count):
        if is_raised(stop):
            break
        size = step_onto(partners, branch, batch.partners[row], batch.members[kept], tally.held, tally.live)
        members, slack = batch.members[kept, :size], goal.slack - (batch.members.shape[1] - size)
        if slack >= 0:
            support = batch.supports[kept] = count_shared(tally.held, tally.held)
            counted = sessions_counted(goal, support)
            mark_members(members, scratch, 1)
            batch.medians[kept] = _settle(runs, branch, members, counted, slack, tally, scratch)
            mark_members(members, scratch, 0)
            kept += batch.medians[kept] != math.inf
    return kept


@subroutine
def step_onto(
    partners: Partners, branch: Branch, rows: Ints, members: Ints, own_held: Words, own_live: Words
) -> int:
    """Find a candidate's members, sessions and live spans, and give its size."""
    held, live, members[0], size = branch.held[rows[0]], branch.near[rows[0]], partners.root_code, 1
    for place in range(len(rows)):
        members[place + 1] = PADDING
        if rows[place] != PADDING:
            intersect(held, branch.held[rows[place]], own_held)
            intersect(live, branch.near[rows[place]], own_live)
            held, live, members[size], size = own_held, own_live, partners.codes[rows[place]], size + 1
    return size


@subroutine
def _settle(
    runs: Runs, branch: Branch, members: Ints, counted: int, slack: int, tally: Tally, scratch: Scratch
) -> float:
    """Read live sessions until the median is settled.

    `floor` is the least that the median could be, were every unread session free of outliers. How far under
    it a session lies changes nothing, so each is read only until it gets there.
    """
    live, histogram, few = tally.live, tally.histogram[: slack + 1], tally.few
    for outliers in range(slack + 1):
        histogram[outliers] = 0
    spare = count_live_sessions(live, live, branch.session_ends) - (counted + 1) // 2
    word = floor = under = over = 0  # And the sessions read that are at most the floor, and above it.
    while word < len(live) and 2 * under <= counted:
        sessions, word = take_sessions(branch, live, word, few)
        read_sessions(runs, members, sessions, floor, few, scratch)
        for session in range(sessions):
            fewest = few.outliers[session]
            histogram[min(fewest, slack)] += fewest <= slack
            under, over = under + (fewest <= floor), over + (fewest > floor)
        while over > spare:
            floor += 1
            if floor > slack:
                return math.inf
            under, over = under + histogram[floor], over - histogram[floor]
    return _median(histogram, counted)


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
