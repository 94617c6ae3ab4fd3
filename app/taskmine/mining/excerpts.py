"""A set's member runs alone, and the stretches of them that hold every member within a slack."""

from typing import NamedTuple

import numpy as np

from taskmine.mining.compiled import Indexes, Ints, kernel, subroutine
from taskmine.mining.index import LogIndex, Runs, prefetch_runs
from taskmine.mining.outliers import BEYOND_ANY


class Excerpt(NamedTuple):
    """A step for each member run of the sessions that have such a stretch."""

    places: Indexes  # Which member it is.
    following: Ints  # That member's next step.


class _Room(NamedTuple):
    place_of: Ints  # Per operation, or -1.
    runs: Indexes  # Per step of the present session,
    outliers: Ints  # and the outliers before it.
    nearest: Ints  # Per member.


def excerpt_of(index: LogIndex, members: Ints, sessions: Ints, slack: int) -> tuple[Excerpt, Ints]:
    """Also gives the longest such stretches, as rows of session, first step and stop."""
    lengths = index.run_offsets[sessions + 1] - index.run_offsets[sessions]
    steps, longest = int(lengths.sum()), int(lengths.max()) + 1
    place_of = np.full(len(index.supports), -1, np.int32)
    place_of[members] = np.arange(len(members))
    room = _Room(place_of, np.empty(longest, np.uint32), np.empty(longest, np.int32), np.empty_like(members))
    excerpt, stretches = (
        Excerpt(np.empty(steps, np.uint32), np.empty(steps, np.int32)),
        np.empty((steps, 3), np.int32),
    )
    return excerpt, stretches[: _take_excerpt(index.runs, sessions, slack, room, excerpt, stretches)]


@kernel
def _take_excerpt(
    runs: Runs, sessions: Ints, slack: int, room: _Room, excerpt: Excerpt, stretches: Ints
) -> int:
    first = found = 0
    for place, session in enumerate(sessions):
        prefetch_runs(runs, sessions, place)
        count = _list_steps(runs, session, room, excerpt.places[first:])
        places, following, before = excerpt.places[first:], excerpt.following[first:], found
        for member in range(len(room.nearest)):
            room.nearest[member] = BEYOND_ANY
        for step in range(count - 1, -1, -1):
            following[step], room.nearest[places[step]] = room.nearest[places[step]], first + step
        reach = reached = 0  # The step by which every member is seen, and the last stretch's stop.
        for member in range(len(room.nearest)):
            reach = max(reach, room.nearest[member] - first)
        for start in range(count):
            if reach >= count:
                break
            most, stop = room.outliers[start] + slack, max(reached, reach)
            if room.outliers[reach] <= most:
                while stop < count and room.outliers[stop] <= most:
                    stop += 1
                stretches[found, 0], stretches[found, 1], stretches[found, 2] = (
                    session,
                    first + start,
                    first + stop,
                )
                found, reached = found + (stop > reached), stop
            reach = max(reach, following[start] - first)
        first += count * (found > before)
    return found


@subroutine
def _list_steps(runs: Runs, session: int, room: _Room, places: Indexes) -> int:
    count = np.uint64(0)
    for run in range(np.uint64(runs.offsets[session]), np.uint64(runs.offsets[session + 1])):
        room.runs[count] = run
        count += np.uint64(room.place_of[runs.operations[run]] >= 0)
    member_events = 0
    for step in range(np.int64(count)):
        member_run = room.runs[step]
        places[step] = room.place_of[runs.operations[member_run]]
        room.outliers[step] = runs.starts[member_run] - member_events
        member_events += runs.starts[member_run + 1] - runs.starts[member_run]
    return int(np.int64(count))
