"""Spans: the parts of a session in which a set of a given size could have few enough outliers.

A stretch that holds `size` members and at most `slack` outliers has at most `slack` events of rare operations,
and those events and its distinct frequent operations together number at most `size + slack`. A span is a longest
stretch within both limits. So every such stretch lies in a span, whatever the members are.
"""

from typing import NamedTuple

import numpy as np

from taskmine.mining.baskets import Baskets
from taskmine.mining.budget import OutOfMemoryError
from taskmine.mining.compiled import Ints, kernel, subroutine
from taskmine.mining.index import LogIndex

MOST_ENTRIES = 2**29  # 2 GB of ranks, over all shelves.


class Shelf(NamedTuple):
    """The spans of some sessions. A session's spans are together, in order, and may overlap."""

    sessions: Ints
    starts: Ints  # In runs.
    stops: Ints
    offsets: Ints  # Span i holds ranks[offsets[i]:offsets[i + 1]], ascending.
    ranks: Ints


class Spans(NamedTuple):
    shelf: Shelf
    root_offsets: Ints  # Root r has the spans by_root[root_offsets[r]:root_offsets[r + 1]].
    by_root: Ints


class _Stretch(NamedTuple):
    runs: Ints  # Per rank: how many of the stretch's runs it has.
    ranks: Ints  # The frequent operations in the stretch, ascending.


def find_spans(baskets: Baskets, sessions: Ints, size: int, slack: int) -> Spans:
    index, frequent = baskets.index, len(baskets.codes)
    runs = (index.run_offsets[sessions + 1] - index.run_offsets[sessions]).astype(np.int64)
    most_entries = int(runs @ np.minimum(baskets.sizes[sessions], size + slack))
    room = min(most_entries, MOST_ENTRIES * int(runs.sum()) // len(index.run_operations))
    # Memory that is never written to costs nothing, so there is room for a span per run.
    shelf = Shelf(*np.empty((4, runs.sum() + 1), np.int32), np.empty(room, np.int32))
    stretch = _Stretch(*np.zeros((2, frequent + 1), np.int32))
    count = _slide(index, baskets.rank_of, sessions, size, slack, stretch, shelf)
    if count < 0:
        raise OutOfMemoryError
    root_offsets = np.zeros(frequent + 2, np.int32)
    by_root = np.empty(shelf.offsets[count] - count * (size - 1), np.int32)
    _group_by_root(shelf, count, size, root_offsets, by_root)
    return Spans(shelf, root_offsets[:-1], by_root)


@kernel
def _slide(
    index: LogIndex, rank_of: Ints, sessions: Ints, size: int, slack: int, stretch: _Stretch, shelf: Shelf
) -> int:
    """Slide a stretch along each session, and shelve it when it can grow no more. Gives the count, or -1."""
    rare = len(stretch.runs) - 1
    count = shelf.offsets[0] = 0
    for place in range(len(sessions)):
        session = sessions[place]
        start, end = np.int64(index.run_offsets[session]), index.run_offsets[session + 1]
        distinct = rare_events = 0
        gained = lost = True  # Whether an operation came or went since the last span was shelved.
        for stop in range(start, end + 1):
            rank = rank_of[index.run_operations[stop]] if stop < end else rare
            is_new = rank != rare and stretch.runs[rank] == 0
            if rank == rare:
                rare_events += _length(index, stop) if stop < end else slack + 1
            if rare_events > slack or distinct + is_new + rare_events > size + slack:
                if distinct >= size:
                    # Of two spans in a row, if one holds all the operations of the other, one will do for both.
                    if gained:
                        if lost:
                            shelf.sessions[count], shelf.starts[count] = session, start
                            count += 1
                        first = shelf.offsets[count - 1]
                        if first + distinct > len(shelf.ranks):
                            return -1
                        for member in range(distinct):
                            shelf.ranks[first + member] = stretch.ranks[member]
                        shelf.offsets[count] = first + distinct
                        gained = lost = False
                    shelf.stops[count - 1] = stop
                while start < end and (rare_events > slack or distinct + is_new + rare_events > size + slack):
                    leaving = rank_of[index.run_operations[start]]
                    if leaving == rare:
                        rare_events -= _length(index, start)
                    else:
                        stretch.runs[leaving] -= 1
                        if stretch.runs[leaving] == 0:
                            _remove(stretch.ranks, distinct, leaving)
                            distinct -= 1
                            lost = True
                    start += 1
            if rank != rare:
                stretch.runs[rank] += 1
                if is_new:
                    _insert(stretch.ranks, distinct, rank)
                    distinct += 1
                    gained = True
    return count


@subroutine
def _length(index: LogIndex, run: int) -> int:
    return index.run_starts[run + 1] - index.run_starts[run]


@subroutine
def _insert(ascending: Ints, count: int, rank: int) -> None:
    for place in range(count):
        ascending[place], rank = min(ascending[place], rank), max(ascending[place], rank)
    ascending[count] = rank


@subroutine
def _remove(ascending: Ints, count: int, rank: int) -> None:
    for place in range(count - 1):
        ascending[place] = ascending[place + (ascending[place] >= rank)]


@kernel
def _group_by_root(shelf: Shelf, count: int, size: int, offsets: Ints, by_root: Ints) -> None:
    """A counting sort. An operation can be a root only where `size - 1` commoner ones are with it."""
    for span in range(count):
        for entry in range(shelf.offsets[span] + size - 1, shelf.offsets[span + 1]):
            offsets[shelf.ranks[entry] + 2] += 1
    for root in range(2, len(offsets)):
        offsets[root] += offsets[root - 1]
    for span in range(count):
        for entry in range(shelf.offsets[span] + size - 1, shelf.offsets[span + 1]):
            by_root[offsets[shelf.ranks[entry] + 1]] = span
            offsets[shelf.ranks[entry] + 1] += 1
