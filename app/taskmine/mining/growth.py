"""Growing ordered patterns a step at a time, many at once. Four of the methods search this way.

A pattern carries its minimal windows: the stretches that hold it and have no shorter one inside. Those of
a longer pattern are those of its prefix, each run on to the next event of the added operation.
"""

import threading
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from taskmine.log import offsets_of
from taskmine.mining.budget import Budget
from taskmine.mining.compiled import Ints, Longs, kernel, prefetch, subroutine
from taskmine.mining.index import LogIndex

SESSION, START, STOP = range(3)  # A window's columns. It is the slice events[START:STOP].
BATCH = 2**19  # The room for new windows in one call: enough to hide the call, little enough to stay small.
FETCH_AHEAD = 12  # Windows. In a large log each is a trip to memory.


class Stream(NamedTuple):
    """The events to search. A window costs one less than its length."""

    events: Ints
    offsets: Longs
    operations: int
    variety: int  # The most distinct operations that can follow a window.

    @classmethod
    def of(cls, events: Ints, offsets: Longs, operations: int) -> "Stream":
        events, offsets = events.view(), offsets.view()
        events.flags.writeable = offsets.flags.writeable = False  # As in the index, to compile only once.
        return cls(events, offsets, operations, int(min(operations, np.diff(offsets).max())))

    @classmethod
    def of_log(cls, index: LogIndex) -> "Stream":
        return cls.of(index.events, index.offsets, len(index.supports))


class Frontier(NamedTuple):
    """Patterns of one size. Pattern p has `windows[firsts[p]:ends[p]]`, in the order of the log."""

    members: Ints  # A row per pattern.
    supports: Longs  # Sessions with a window.
    costs: Longs  # The cost of each such session's cheapest window, summed.
    firsts: Longs
    ends: Longs
    windows: Ints

    @property
    def size(self) -> int:
        return int(self.members.shape[1])

    def take(self, rows: NDArray[np.integer] | NDArray[np.bool_] | slice) -> "Frontier":
        members, supports, costs, firsts, ends, windows = self
        return Frontier(members[rows], supports[rows], costs[rows], firsts[rows], ends[rows], windows)

    def room(self, stream: Stream) -> Longs:
        """Per pattern, the most windows that its longer patterns can have between them."""
        return np.minimum((self.ends - self.firsts) * stream.variety, len(stream.events))

    def batches(self, stream: Stream) -> list["Frontier"]:
        """The best supported first, since they tend to raise the cut-off."""
        ranked = self.take(np.argsort(-self.supports, kind="stable"))
        batch_of = offsets_of(ranked.room(stream))[:-1] // BATCH
        starts = np.flatnonzero(np.diff(batch_of, prepend=-1)).tolist()
        return [ranked.take(slice(*ends)) for ends in zip(starts, [*starts[1:], None], strict=False)]


class Step(NamedTuple):
    """Which longer patterns to keep."""

    least_support: int
    most_cost: int  # Dearer windows are dropped, and do not count as support.
    repeats: bool = False  # Whether a pattern may name an operation again.
    last: bool = False  # They will not be grown further, so their windows are left out.


class Tally(NamedTuple):
    """Working space for one pattern: what follows its windows."""

    sightings: (
        Ints  # Per longer window: the one that it grows from, its last position, and the operation there.
    )
    followers: Longs  # The operations seen. The next six are per operation.
    supports: Longs
    costs: Longs
    cheapest: Longs  # In the present session.
    windows: Longs
    last_window: Longs  # Counted from 1.
    next_window: Longs  # Where the longer pattern's next window goes, or -1 if it is not kept.


class _Spare(threading.local):
    """A search's threads keep their working memory, since fresh memory is slow to touch."""

    _rows = np.empty((2, 0, 3), np.int32)

    def rows(self, count: int) -> Ints:
        if self._rows.shape[1] < count:
            self._rows = np.empty((2, count, 3), np.int32)
        return self._rows


_SPARE = _Spare()


def single_operations(stream: Stream, *, first_only: bool = False) -> Frontier:
    """Every operation as a pattern, in order of code. For support alone, one window a session will do."""
    supports, counts, spare = np.zeros((3, stream.operations), np.int64)
    _list_singles(stream, first_only, supports, counts, np.empty((0, 3), np.int32), np.full_like(counts, -1))
    ends = offsets_of(counts)
    windows = np.empty((ends[-1], 3), np.int32)
    _list_singles(stream, first_only, spare, ends[:-1].copy(), windows, np.full_like(counts, -1))
    members = np.arange(stream.operations, dtype=np.int32)[:, None]
    return Frontier(members, supports, np.zeros_like(supports), ends[:-1], ends[1:], windows)


@kernel
def _list_singles(
    stream: Stream, first_only: bool, supports: Longs, places: Longs, windows: Ints, last_session: Longs
) -> None:
    """One pass of a counting sort. With no room for windows, it only counts them."""
    for session in range(len(stream.offsets) - 1):
        for position in range(stream.offsets[session], stream.offsets[session + 1]):
            operation = np.uint32(stream.events[position])
            is_first, last_session[operation] = last_session[operation] != session, session
            supports[operation] += is_first
            if len(windows) and (is_first or not first_only):
                place = places[operation]
                windows[place, SESSION], windows[place, START] = session, position
                windows[place, STOP] = position + 1
            places[operation] += is_first or not first_only


def descend(
    stream: Stream, frontier: Frontier, size: int, longer: Callable[[Frontier], Frontier], budget: Budget
) -> Iterator[Frontier]:
    """Grow to the size depth first, so that memory stays small."""
    waiting = [frontier]
    while waiting:
        budget.check()
        batch = waiting.pop()
        if batch.size < size:
            batch = longer(batch)
        if batch.size < size:
            waiting += reversed(batch.batches(stream))
        elif len(batch.members):
            yield batch


def grow(stream: Stream, frontier: Frontier, step: Step) -> Frontier:
    """The patterns that are one step longer."""
    room = int(frontier.room(stream).sum())
    most_children = min(room // step.least_support, len(frontier.members) * stream.operations)
    parents, supports, costs, firsts, ends = np.empty((5, most_children), np.int64)
    added, (windows, sightings) = np.empty((most_children, 1), np.int32), _SPARE.rows(room)
    children = Frontier(added, supports, costs, firsts, ends, windows)
    tally = Tally(sightings, *np.zeros((7, stream.operations + 1), np.int64))
    count = _grow(stream, frontier, step, tally, children, parents)
    # Taking rows by number copies them, so that the spare room is let go.
    return children.take(np.arange(count))._replace(
        members=np.concatenate([frontier.members[parents[:count]], added[:count]], axis=1),
        windows=windows[: ends[count - 1] if count else 0].copy(),
    )


@kernel
def _grow(
    stream: Stream, frontier: Frontier, step: Step, tally: Tally, children: Frontier, parents: Longs
) -> int:
    count = filled = 0
    for parent in range(len(frontier.members)):
        sightings, followers = _look_ahead(stream, frontier, parent, step, tally)
        for place in range(0 if step.repeats else frontier.members.shape[1]):
            tally.supports[frontier.members[parent, place]] = 0

        for operation in tally.followers[:followers]:
            tally.next_window[operation] = -1
            if tally.supports[operation] >= step.least_support:
                parents[count], children.members[count, 0] = parent, operation
                children.supports[count], children.costs[count] = (
                    tally.supports[operation],
                    tally.costs[operation],
                )
                tally.next_window[operation] = children.firsts[count] = filled
                filled += 0 if step.last else tally.windows[operation]
                children.ends[count] = filled
                count += 1
            tally.supports[operation] = tally.costs[operation] = tally.windows[operation] = 0
            tally.last_window[operation] = 0

        for sighting in range(sightings):
            window, position, operation = tally.sightings[sighting]
            place = tally.next_window[operation]
            if place >= 0:
                children.windows[place, SESSION] = frontier.windows[window, SESSION]
                children.windows[place, START] = frontier.windows[window, START]
                children.windows[place, STOP] = position + 1
                tally.next_window[operation] += 1
    return count


@subroutine
def _look_ahead(stream: Stream, frontier: Frontier, parent: int, step: Step, tally: Tally) -> tuple[int, int]:
    """Note the first event of each operation after each window. Counts those kept, and the operations."""
    windows, end = frontier.windows, frontier.ends[parent]
    sightings = followers = session_began = 0
    for window in range(frontier.firsts[parent], end):
        coming = min(window + FETCH_AHEAD, end - 1)
        for position in range(windows[coming, STOP], windows[coming, STOP] + 48, 16):  # Three cache lines.
            prefetch(stream.events, position)
        prefetch(stream.offsets, windows[coming, SESSION])
        session, began = windows[window, SESSION], windows[window, START]
        if not session_began or session != windows[window - 1, SESSION]:
            session_began = window + 1
        limit = stream.offsets[session + 1]
        if window + 1 < end:  # Past the next window's end, that window gives the shorter stretch.
            limit = min(limit, windows[window + 1, STOP])

        for position in range(windows[window, STOP], limit):
            operation, cost = stream.events[position], position - began
            if cost > step.most_cost:
                break
            last_window = tally.last_window[operation]
            if last_window == window + 1:
                continue
            tally.followers[followers] = operation
            followers += last_window == 0
            if last_window < session_began:
                tally.supports[operation] += 1
                tally.costs[operation] += cost
                tally.cheapest[operation] = cost
            elif cost < tally.cheapest[operation]:
                tally.costs[operation] -= tally.cheapest[operation] - cost
                tally.cheapest[operation] = cost
            tally.last_window[operation] = window + 1
            tally.windows[operation] += 1
            tally.sightings[sightings, 0], tally.sightings[sightings, 1] = window, position
            tally.sightings[sightings, 2] = operation
            sightings += not step.last
    return sightings, followers
