"""From coded events in file order to sessions: duplicates, order and cuts. Pure functions over arrays."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from taskmine.reading.coder import Codes

Indexes = NDArray[np.int64]
Order = Indexes | slice  # The slice leaves all rows in place. Many logs come in order, and it spares copies.
Marks = NDArray[np.bool_]

_ROWS_AT_ONCE = 250_000
# A file sorted newest first may have a few stragglers.
_FALLS_PER_RISE = 20


class Events(NamedTuple):
    """In the order read. Codes are 0 where a value is missing."""

    session: Codes
    user: Codes
    time: NDArray[np.int64] | None
    ties: list[np.ndarray]  # What orders equal times, before position does.
    backwards: Indexes  # The start and stop of each file that is read from the bottom.


def first_occurrences(keys: NDArray[np.uint64]) -> Marks:
    """False for each row that repeats an earlier row's key. Zero is no key."""
    ordered = np.sort(keys)
    repeated = ordered[1:][(ordered[1:] == ordered[:-1]) & (ordered[1:] > 0)]
    del ordered
    suspects = pl.Series(keys).is_in(pl.Series(repeated).implode()).arg_true().to_numpy()
    is_first = np.ones(len(keys), np.bool_)
    is_first[suspects] = pl.Series(keys[suspects]).is_first_distinct().to_numpy()
    return is_first


def arrange(events: Events, gap: int, is_per_user: bool, is_in_order: bool) -> tuple[Order, Indexes]:
    """The rows in their final order, and the offsets of the sessions within that order.

    A stream is a session id's events or, for rows without one, a user's. Streams come in order of first
    appearance, so the result does not depend on how the codes were handed out.
    """
    stream = _streams(events.session, events.user)
    time = None if is_in_order else events.time
    order = _turned_round(events.backwards, len(stream))
    order, opens = _grouped(order, stream[order])
    del stream
    if time is not None:
        order = _sorted_within_streams(order, opens, [time, *events.ties])
    if is_per_user and events.session.any() and events.user.any():
        order, opens = _apart_per_user(order, opens, events.user[order])
    if events.time is not None and not events.session.all():
        opens[1:] |= (np.diff(events.time[order]) > gap) & (events.session[order][1:] == 0)
    return order, np.append(np.flatnonzero(opens), len(opens))


def picked(order: Order, places: Indexes) -> Indexes:
    """The rows at these places in the order."""
    return places if isinstance(order, slice) else order[places]


def newest_first(
    files: list[tuple[int, int]], session: Codes, user: Codes, time: NDArray[np.int64]
) -> Indexes:
    """The files that are sorted that way. Each is a start and a stop."""

    def trend(start: int, stop: int) -> Trend:
        rows = slice(start, min(start + _ROWS_AT_ONCE + 1, stop))
        return Trend.of(time[rows], _streams(session[rows], user[rows]))

    found = [
        (start, stop)
        for start, stop in files
        if Trend.total(trend(first, stop) for first in range(start, stop, _ROWS_AT_ONCE)).is_newest_first
    ]
    return np.array(found, np.int64).reshape(-1, 2)


def known_values(codes: Codes, offsets: Indexes, last: bool = False) -> Codes:
    """Each session's first value that is not missing, or its last."""
    values = codes[offsets[1:] - 1 if last else offsets[:-1]]
    if values.all() or not codes.any():
        return values
    known = np.flatnonzero(codes)
    nearest = np.searchsorted(known, offsets[1:]) - 1 if last else np.searchsorted(known, offsets[:-1])
    rows = known[nearest.clip(0, len(known) - 1)]
    return np.where((offsets[:-1] <= rows) & (rows < offsets[1:]), codes[rows], 0).astype(codes.dtype)


class Trend(NamedTuple):
    """How times move from each row of a file to the next. The counts of a file's pieces add up."""

    falls: int
    rises: int
    falls_within_streams: int
    rises_within_streams: int
    changes_of_stream: int

    @classmethod
    def of(cls, time: NDArray[np.int64], stream: np.ndarray) -> "Trend":
        falls, rises, goes_on = time[1:] < time[:-1], time[1:] > time[:-1], stream[1:] == stream[:-1]
        return cls(
            *(
                int(np.count_nonzero(marks))
                for marks in (falls, rises, falls & goes_on, rises & goes_on, ~goes_on)
            )
        )

    @classmethod
    def total(cls, trends: Iterable["Trend"]) -> "Trend":
        return cls(*map(sum, zip(*trends, strict=True)))

    @property
    def is_newest_first(self) -> bool:
        """Whether times fall through the whole file, or through each stream where they come in turn."""
        falls_in_turn = (
            self.falls_within_streams >= max(3, self.changes_of_stream) and not self.rises_within_streams
        )
        return falls_in_turn or self.falls > _FALLS_PER_RISE * self.rises


def _streams(session: Codes, user: Codes) -> Codes:
    if session.all() or not session.any():
        return session if session.any() else user
    return np.where(session > 0, session, user + np.uint32(session.max()) + 1)


def _turned_round(files: Indexes, rows: int) -> Order:
    if not len(files):
        return slice(None)
    order = np.arange(rows)
    for start, stop in files.tolist():
        order[start:stop] = order[start:stop][::-1]
    return order


def _changes(values: np.ndarray) -> Marks:
    changes = np.ones(len(values), np.bool_)
    np.not_equal(values[1:], values[:-1], out=changes[1:])
    return changes


def _grouped(order: Order, keys: np.ndarray) -> tuple[Order, Marks]:
    """Bring rows with equal keys together, keeping their order, and mark where each group opens."""
    opens = _changes(keys)
    run_starts = np.flatnonzero(opens)
    first_row = np.full(int(keys.max()) + 1, len(keys))
    np.minimum.at(first_row, keys[run_starts], run_starts)
    if np.count_nonzero(first_row < len(keys)) == len(run_starts):
        return order, opens
    del run_starts
    # Sorting group and position packed into one integer is stable, and far quicker than argsort.
    packed = first_row[keys]
    packed <<= 32
    packed |= np.arange(len(keys), dtype=np.uint32)
    packed.sort()
    packed &= 2**32 - 1
    return picked(order, packed), _changes(keys[packed])


def _sorted_within_streams(order: Order, opens: Marks, keys: list[np.ndarray]) -> Order:
    """A slice of whole streams at a time, which bounds the memory and skips what is sorted."""
    starts = np.flatnonzero(opens)
    cuts = starts[np.unique(np.searchsorted(starts, np.arange(0, len(opens), _ROWS_AT_ONCE), "right") - 1)]
    for start, stop in pairwise([*cuts.tolist(), len(opens)]):
        columns = [key[start:stop] if isinstance(order, slice) else key[order[start:stop]] for key in keys]
        is_tied, is_misplaced = ~opens[start + 1 : stop], np.zeros(stop - start - 1, np.bool_)
        for column in columns:
            is_misplaced |= is_tied & (column[1:] < column[:-1])
            is_tied &= column[1:] == column[:-1]
        if not is_misplaced.any():
            continue
        stream = np.cumsum(opens[start:stop], dtype=np.uint32)
        is_unsorted = np.zeros(int(stream[-1]) + 1, np.bool_)
        is_unsorted[stream[1:][is_misplaced]] = True
        chosen = np.flatnonzero(is_unsorted[stream])
        frame = pl.DataFrame([column[chosen] for column in (stream, *columns)], orient="col")
        ranking = frame.select(pl.arg_sort_by(frame.columns, maintain_order=True)).to_series().to_numpy()
        order = np.arange(len(opens)) if isinstance(order, slice) else order
        order[start + chosen] = order[start + chosen[ranking]]
    return order


def _apart_per_user(order: Order, opens: Marks, user: Codes) -> tuple[Order, Marks]:
    """Split the session ids that several users share. A row with no user goes with the user before it."""
    offsets = np.append(np.flatnonzero(opens), len(opens))
    if not (_changes(user) & ~opens).any():
        return order, opens
    if not user.all():
        user = np.where(opens, np.repeat(known_values(user, offsets), np.diff(offsets)), user)
        user = user[
            np.maximum.accumulate(np.where(opens | (user > 0), np.arange(len(user), dtype=np.uint32), 0))
        ]
    run_starts = np.flatnonzero(opens | _changes(user))
    pairs = np.cumsum(opens)[run_starts] << 32 | user[run_starts]
    keys = pl.Series(pairs).rank("dense").to_numpy()
    return _grouped(order, np.repeat(keys, np.diff(run_starts, append=len(opens))))
