"""How many itemsets are frequent, closed and maximal (the paper's Figure 1), without listing them.

A set is closed if every further operation loses it a session, and maximal if every further one makes it rare.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from taskmine.log import Log
from taskmine.mining.baskets import bit_rows, count_shared, intersect
from taskmine.mining.compiled import Ints, Longs, Words, kernel, prefetch_ahead, set_bit, subroutine
from taskmine.mining.index import index_of
from taskmine.mining.itemsets import as_sets, rarest_first
from taskmine.progress import Progress, silent

MOST_WORK = 4 * 10**9  # In 64-bit words read. Not in seconds, so that a log always gives the same counts.
OVERHEAD = 8  # What comparing two bitsets costs besides their words.
LARGEST_COUNT = 10**15


@dataclass(frozen=True)
class Count:
    count: int
    more: bool = False  # Whether it was cut off, so that there are more than `count`.

    @classmethod
    def at_least(cls, seen: int) -> "Count":
        """
        >>> Count.at_least(123_456), Count.at_least(7)
        (Count(count=120000, more=True), Count(count=6, more=True))
        """
        fewer = min(max(seen - 1, 0), LARGEST_COUNT)
        return cls(fewer - fewer % 10 ** max(0, len(str(fewer)) - 2), more=True)


@dataclass(frozen=True)
class Census:
    frequent: Count
    closed: Count
    maximal: Count


class _Path(NamedTuple):
    """The walk's stack. Row 0 is the empty set, and row 1 the root alone."""

    held: Words  # The sessions that hold the set.
    others: Ints  # The operations that would leave it frequent, but with fewer sessions.
    counts: Ints  # Of those.
    tried: Ints  # Those before this place belong to other branches.
    free: (
        Ints  # Operations that every session of the set holds. Each doubles the sets that the row stands for.
    )
    closed: Ints  # Whether the set is closed once the free operations are added.


def count_itemsets(log: Log, threshold: int, progress: Progress = silent) -> Census:
    index = index_of(log)
    codes = rarest_first(index, threshold)
    stream, places = as_sets(index, codes), np.zeros(len(index.supports), np.int32)
    places[codes] = np.arange(len(codes))
    by_free, closed_and_maximal = np.zeros(len(codes) + 1, np.int64), np.zeros(2, np.int64)
    work_left = MOST_WORK
    for root, code in enumerate(codes.tolist()):
        progress("Counting itemsets", max(root / len(codes), 1 - work_left / MOST_WORK))
        sessions = index.sessions_of(code)
        holders = bit_rows(len(codes), len(sessions))
        work_left -= _mark_holders(stream.events, stream.offsets, places, sessions, holders)
        depth = 2 + min(stream.variety, len(sessions) - threshold + 1)  # Each row loses a session.
        held, others = bit_rows(depth, len(sessions)), np.empty((depth, len(codes)), np.int32)
        path = _Path(held, others, *np.zeros((4, depth), np.int32))
        held[0], others[0] = holders[root], np.arange(len(codes))
        path.counts[0], path.tried[0], path.closed[0] = len(codes), root, True
        work_left = _walk(holders, threshold, path, work_left, by_free, closed_and_maximal)
        if work_left <= 0:
            break
    frequent = sum(int(by_free[free]) << free for free in np.flatnonzero(by_free).tolist())
    counts = frequent, *closed_and_maximal.tolist()
    return Census(*(Count.at_least(n) if work_left <= 0 or n > LARGEST_COUNT else Count(n) for n in counts))


@kernel
def _mark_holders(events: Ints, offsets: Longs, places: Ints, sessions: Ints, holders: Words) -> int:
    marked = 0
    for bit in range(len(sessions)):
        prefetch_ahead(events, offsets, sessions, bit)
        for entry in range(offsets[sessions[bit]], offsets[sessions[bit] + 1]):
            set_bit(holders, places[events[entry]], bit)
            marked += 1
    return marked


@kernel
def _walk(holders: Words, threshold: int, path: _Path, work_left: int, by_free: Longs, totals: Longs) -> int:
    """Count the sets whose rarest member is the root. Gives the work that is left."""
    depth = 0
    while work_left > 0:
        work_left -= _add_next(holders, threshold, path, depth) * (holders.shape[1] + OVERHEAD)
        depth += 1
        by_free[path.free[depth]] += 1
        totals[0] += path.closed[depth]
        totals[1] += path.closed[depth] * (path.counts[depth] == 0)
        while depth > 0 and path.tried[depth] == path.counts[depth]:
            depth -= 1
        if depth == 0:
            break
    return work_left


@subroutine
def _add_next(holders: Words, threshold: int, path: _Path, depth: int) -> int:
    """Fill in the next row. Gives the number of bitsets read."""
    chosen, held = path.tried[depth], path.held[depth + 1]
    path.tried[depth] += 1
    intersect(path.held[depth], holders[path.others[depth, chosen]], held)
    support = count_shared(held, held)
    free, closed, kept, earlier = path.free[depth], path.closed[depth], 0, 0
    # Nothing grown from a set that is not closed is closed, so other branches' operations no longer matter.
    first = 0 if closed else chosen
    for place in range(first, path.counts[depth]):
        shared = count_shared(held, holders[path.others[depth, place]])
        if shared == support:
            free += place > chosen
            closed &= place >= chosen
        elif shared >= threshold:
            path.others[depth + 1, kept] = path.others[depth, place]
            kept += 1
            earlier += place < chosen
    path.counts[depth + 1], path.tried[depth + 1] = kept, earlier
    path.free[depth + 1], path.closed[depth + 1] = free, closed
    return int(2 + path.counts[depth] - first)
