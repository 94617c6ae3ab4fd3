"""The kernel that counts a set's outliers in whole sessions."""

from typing import NamedTuple

import numpy as np

from taskmine.mining.compiled import Ints, kernel, subroutine
from taskmine.mining.index import LogIndex

NEVER = -(2**30)  # So far back that no stretch from there can be the best.


class Scratch(NamedTuple):
    is_member: Ints  # Per operation, 0 or 1.
    latest: Ints  # Per member: the outliers before its latest run.
    member_runs: Ints  # The rest are per run of a member, in one session.
    before: Ints  # The outliers before the run.
    before_previous: Ints  # The outliers before the same member's previous run.

    @classmethod
    def for_index(cls, index: LogIndex) -> "Scratch":
        per_operation = np.zeros((2, len(index.supports)), np.int32)
        return cls(*per_operation, *np.empty((3, len(index.run_starts)), np.int32))


def outliers_in(index: LogIndex, members: Ints, sessions: Ints, scratch: Scratch | None = None) -> Ints:
    """The outliers in each of these sessions, which must all hold every member."""
    outliers = np.empty_like(sessions)
    _count_each(index, members, sessions, scratch or Scratch.for_index(index), outliers)
    return outliers


@kernel
def _count_each(index: LogIndex, members: Ints, sessions: Ints, scratch: Scratch, outliers: Ints) -> None:
    for member in members:
        scratch.is_member[member] = 1
    for place in range(len(sessions)):
        start, stop = index.run_offsets[sessions[place]], index.run_offsets[sessions[place] + 1]
        outliers[place] = fewest_outliers(index, members, start, stop, scratch)
    for member in members:
        scratch.is_member[member] = 0


@subroutine
def fewest_outliers(index: LogIndex, members: Ints, first_run: int, stop_run: int, scratch: Scratch) -> int:
    """The fewest non-member events in any stretch of these runs that holds every member."""
    count = 0
    for run in range(first_run, stop_run):
        scratch.member_runs[count] = run
        count += scratch.is_member[index.run_operations[run]]

    for member in members:
        scratch.latest[member] = NEVER
    member_events = 0
    for place in range(count):
        run = scratch.member_runs[place]
        member = index.run_operations[run]
        scratch.before_previous[place] = scratch.latest[member]
        scratch.before[place] = scratch.latest[member] = index.run_starts[run] - member_events
        member_events += index.run_starts[run + 1] - index.run_starts[run]

    # The best stretch with a given end starts on the member that was seen longest ago. When the end
    # moves back past a run, the start must reach that member's previous run.
    start = fewest = -NEVER
    for member in members:
        start = min(start, scratch.latest[member])
    for place in range(count - 1, -1, -1):
        fewest = min(fewest, scratch.before[place] - start)
        start = min(start, scratch.before_previous[place])
    return fewest
