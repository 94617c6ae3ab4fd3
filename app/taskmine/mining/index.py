"""The index that every method searches: a log's runs of repeats, and each operation's sessions."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from taskmine.log import Log, offsets_of
from taskmine.mining.compiled import Indexes, Ints, Longs, kernel, prefetch_ahead, subroutine


class Runs(NamedTuple):
    """A log's runs alone: the fewer arrays a kernel takes, the sooner it compiles."""

    operations: Indexes
    starts: Ints
    offsets: Ints


@subroutine
def prefetch_runs(runs: Runs, sessions: Ints, place: int) -> None:
    prefetch_ahead(runs.operations, runs.offsets, sessions, place)
    prefetch_ahead(runs.starts, runs.offsets, sessions, place)


class LogIndex(NamedTuple):
    """A run is a stretch of one operation repeated. Real logs have far fewer runs than events."""

    events: Ints
    offsets: Longs
    run_operations: Ints
    run_starts: Ints  # Run r is events[run_starts[r]:run_starts[r + 1]].
    run_offsets: Ints  # Session s has runs run_offsets[s] up to run_offsets[s + 1].
    supports: Ints  # Sessions per operation.
    holders: Ints  # Each operation's sessions, ascending, one operation after another.
    holder_offsets: Longs

    @property
    def runs(self) -> Runs:
        return Runs(self.run_operations.view(np.uint32), self.run_starts, self.run_offsets)

    def sessions_of(self, operation: int) -> Ints:
        return self.holders[self.holder_offsets[operation] : self.holder_offsets[operation + 1]]

    def sessions_holding(self, members: Ints) -> Ints:
        """The sessions that hold every member, ascending."""
        rarest, *others = members[np.argsort(self.supports[members])].tolist()
        sessions = self.sessions_of(rarest).copy()
        for member in others:
            sessions = sessions[: _keep_shared(sessions, self.sessions_of(member))]
        return sessions


_INDEXES: WeakKeyDictionary[Log, LogIndex] = WeakKeyDictionary()


def index_of(log: Log) -> LogIndex:
    """The log's index, built on first use and kept as long as the log is."""
    if log not in _INDEXES:
        _INDEXES[log] = _build(log)
    return _INDEXES[log]


def _build(log: Log) -> LogIndex:
    events = np.ascontiguousarray(log.events, np.int32).view()
    offsets = np.ascontiguousarray(log.offsets, np.int64).view()
    # numba compiles apart for read-only arrays, which a stored log has. Making all so compiles once.
    events.flags.writeable = offsets.flags.writeable = False
    operations, starts = np.empty((2, len(events) + 1), np.int32)
    run_offsets = np.zeros(len(offsets), np.int32)
    _find_runs(events, offsets, operations, starts, run_offsets)
    runs = int(run_offsets[-1])

    supports = np.zeros(len(log.operations), np.int32)
    distinct, distinct_offsets = np.empty(runs + 1, np.int32), np.zeros_like(run_offsets)
    _list_distinct(operations, run_offsets, np.full_like(supports, -1), distinct, distinct_offsets, supports)
    holders, holder_offsets = np.empty(distinct_offsets[-1], np.int32), offsets_of(supports)
    transpose(distinct, distinct_offsets, holder_offsets.copy(), holders)
    return LogIndex(
        events, offsets, operations[:runs], starts[: runs + 1], run_offsets, supports, holders, holder_offsets
    )


@kernel
def _find_runs(events: Ints, offsets: Longs, operations: Ints, starts: Ints, run_offsets: Ints) -> None:
    runs = 0
    for session in range(len(offsets) - 1):
        previous = -1
        for position in range(offsets[session], offsets[session + 1]):
            # Always writing, and only sometimes advancing, spares a branch that cannot be predicted.
            operations[runs], starts[runs] = events[position], position
            runs += events[position] != previous
            previous = events[position]
        run_offsets[session + 1] = runs
    starts[runs] = len(events)


@kernel
def _list_distinct(
    operations: Ints, offsets: Ints, last_session: Ints, distinct: Ints, ends: Ints, supports: Ints
) -> None:
    listed = 0
    for session in range(len(offsets) - 1):
        for run in range(offsets[session], offsets[session + 1]):
            operation = distinct[listed] = operations[run]
            listed += last_session[operation] != session
            last_session[operation] = session
        ends[session + 1] = listed
    for entry in range(listed):
        supports[distinct[entry]] += 1


@kernel
def transpose(columns: Ints, offsets: Ints, next_place: Longs, rows: Ints) -> None:
    """From each row's columns to each column's rows, which go from its `next_place` on."""
    for row in range(len(offsets) - 1):
        for entry in range(offsets[row], offsets[row + 1]):
            rows[next_place[columns[entry]]] = row
            next_place[columns[entry]] += 1


@kernel
def _keep_shared(sessions: Ints, others: Ints) -> int:
    """Move the sessions that are also among the others to the front, and count them. Both ascend."""
    kept = own = other = 0
    while own < len(sessions) and other < len(others):
        session, other_session = sessions[own], others[other]
        sessions[kept] = session
        kept += session == other_session
        own += session <= other_session
        other += other_session <= session
    return kept
