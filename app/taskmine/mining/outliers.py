"""The kernel that counts a set's outliers."""

from typing import NamedTuple

import numpy as np

from taskmine.mining.compiled import Indexes, Ints, Longs, kernel, least, prefetch, subroutine, unshared
from taskmine.mining.index import LogIndex, Runs

BEYOND_ANY = 2**30  # More outliers than any session has.
AT_ONCE = 32  # Extents. Most are so short that a loop over one alone would mostly wait on its branches.
_APART = 2**32
_SPARE = 31


class Scratch(NamedTuple):
    """Working memory for one thread.

    A member run's level counts the outliers before it, and `_APART` for each extent before its own.
    """

    extents: Indexes  # A first run, and the run after the last.
    fewest: Ints  # Per extent.
    is_member: Indexes  # Per operation, 0 or 1.
    latest: Longs  # Per member: the level of its latest run.
    levels: Longs  # Per member run, as is the other.
    previous: Longs  # The level of the same member's previous run.

    @classmethod
    def for_index(cls, index: LogIndex) -> "Scratch":
        operations, runs = len(index.supports), len(index.run_starts) + _SPARE
        return cls(
            unshared((AT_ONCE, 2), np.uint32),
            unshared(AT_ONCE, np.int32),
            np.zeros(operations, np.uint32),
            unshared(operations, np.int64),
            unshared(runs, np.int64),
            unshared(runs, np.int64),
        )


def outliers_in(index: LogIndex, members: Ints, sessions: Ints, scratch: Scratch | None = None) -> Ints:
    """The outliers in each of these sessions, which must all hold every member."""
    outliers = np.empty_like(sessions)
    _count_each(index.runs, members, sessions, scratch or Scratch.for_index(index), outliers)
    return outliers


@kernel
def _count_each(runs: Runs, members: Ints, sessions: Ints, scratch: Scratch, outliers: Ints) -> None:
    mark_members(members, scratch, 1)
    for first in range(0, len(sessions), AT_ONCE):
        count = min(AT_ONCE, len(sessions) - first)
        for place in range(count):
            scratch.extents[place, 0] = runs.offsets[sessions[first + place]]
            scratch.extents[place, 1] = runs.offsets[sessions[first + place] + 1]
        count_outliers(runs, members, count, scratch)
        for place in range(count):
            outliers[first + place] = scratch.fewest[place]
    mark_members(members, scratch, 0)


@subroutine
def mark_members(members: Ints, scratch: Scratch, mark: int) -> None:
    for place in range(len(members)):
        scratch.is_member[members[place]] = mark


@subroutine
def count_outliers(runs: Runs, members: Ints, extents: int, scratch: Scratch) -> None:
    """For each of the first extents, the fewest non-member events in a stretch with every marked member."""
    count, levels = _list_member_runs(runs, extents, scratch), scratch.levels
    for place in range(len(members)):
        scratch.latest[members[place]] = -_APART
    shift = BEYOND_ANY  # Less the member events so far. It keeps a level within its extent's range.
    for place in range(count):
        run = np.uint32(levels[place])
        member, start = runs.operations[run], runs.starts[run]
        scratch.previous[place] = scratch.latest[member]
        levels[place] = scratch.latest[member] = (levels[place] & -_APART) + start + shift
        shift -= runs.starts[run + np.uint64(1)] - start

    # The best stretch with a given end starts on the member that was seen longest ago. When the end
    # moves back past a run, the start must reach that member's previous run.
    start = best = extents * _APART
    for place in range(len(members)):
        start = min(start, scratch.latest[members[place]])
    while count:
        count -= np.uint64(1)
        level = levels[count]
        best = min(best, level - start + (level & -_APART))  # The high bits start it afresh in each extent.
        scratch.fewest[np.uint64(level) // np.uint64(_APART)] = best
        start = least(start, scratch.previous[count])


@subroutine
def _list_member_runs(runs: Runs, extents: int, scratch: Scratch) -> np.uint64:
    """Write them to `levels`, each with `_APART` for each extent before its own, and count them."""
    listed = count = np.uint64(0)
    for extent in range(extents):
        first, stop = np.int64(scratch.extents[extent, 0]), np.int64(scratch.extents[extent, 1])
        for run in (first, stop):
            prefetch(runs.operations, run)
            prefetch(runs.starts, run)
        # Writing a few too many makes most extents equally long, so the loop's end can be predicted.
        for step in range(np.uint64((stop - first + _SPARE) & ~_SPARE)):
            scratch.levels[listed + step] = extent * _APART + first + np.int64(step)
        listed += np.uint64(stop - first)
    for place in range(listed):
        run = scratch.levels[count] = scratch.levels[place]
        count += scratch.is_member[runs.operations[np.uint32(run)]]
    return count
