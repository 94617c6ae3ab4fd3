"""The kernel that counts a set's outliers."""

from typing import NamedTuple

import numpy as np

from taskmine.mining.compiled import Indexes, Ints, kernel, subroutine
from taskmine.mining.index import LogIndex, Runs, prefetch_runs

BEYOND_ANY = 2**30  # More outliers than any session has.


class Scratch(NamedTuple):
    """Working memory for one thread."""

    is_member: Indexes  # Per operation, 0 or 1.
    latest: Ints  # Per member: the outliers before its latest run.
    member_runs: Indexes
    before: Ints  # Per member run: the outliers before it, and those before the same member's previous run.

    @classmethod
    def for_index(cls, index: LogIndex) -> "Scratch":
        operations, runs = len(index.supports), len(index.run_starts)
        is_member, latest = np.zeros(operations, np.uint32), np.empty(operations, np.int32)
        return cls(is_member, latest, np.empty(runs, np.uint32), np.empty((runs, 2), np.int32))


def outliers_in(index: LogIndex, members: Ints, sessions: Ints, scratch: Scratch | None = None) -> Ints:
    """The outliers in each of these sessions, which must all hold every member."""
    outliers = np.empty_like(sessions)
    _count_each(index.runs, members, sessions, scratch or Scratch.for_index(index), outliers)
    return outliers


@kernel
def _count_each(runs: Runs, members: Ints, sessions: Ints, scratch: Scratch, outliers: Ints) -> None:
    mark_members(members, scratch, 1)
    for place in range(len(sessions)):
        prefetch_runs(runs, sessions, place)
        start, stop = runs.offsets[sessions[place]], runs.offsets[sessions[place] + 1]
        outliers[place] = fewest_outliers(runs, members, start, stop, scratch)
    mark_members(members, scratch, 0)


@subroutine
def mark_members(members: Ints, scratch: Scratch, mark: int) -> None:
    for place in range(len(members)):
        scratch.is_member[members[place]] = mark


@subroutine
def fewest_outliers(runs: Runs, members: Ints, first_run: int, stop_run: int, scratch: Scratch) -> int:
    """The fewest non-member events in any stretch of these runs that holds every marked member."""
    count = np.uint64(0)
    for run in range(np.uint64(first_run), np.uint64(stop_run)):
        scratch.member_runs[count] = run
        count += scratch.is_member[runs.operations[run]]

    for place in range(len(members)):
        scratch.latest[members[place]] = -BEYOND_ANY
    member_events = 0
    for place in range(np.int64(count)):
        run = scratch.member_runs[place]
        member = runs.operations[run]
        scratch.before[place, 1] = scratch.latest[member]
        scratch.before[place, 0] = scratch.latest[member] = runs.starts[run] - member_events
        member_events += runs.starts[run + 1] - runs.starts[run]

    # The best stretch with a given end starts on the member that was seen longest ago. When the end
    # moves back past a run, the start must reach that member's previous run.
    start = fewest = BEYOND_ANY
    for place in range(len(members)):
        start = min(start, scratch.latest[members[place]])
    for place in range(np.int64(count) - 1, -1, -1):
        fewest = min(fewest, scratch.before[place, 0] - start)
        start = min(start, scratch.before[place, 1])
    return fewest
