"""A log at a glance."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from taskmine.log import Log

LISTED_VALUES = 30
LEADING_SESSIONS = 50
_SLICE_SESSIONS = 2_000


@dataclass(frozen=True)
class Bin:
    """How many values lie from `low` to `high`, both included."""

    low: int
    high: int
    count: int


@dataclass(frozen=True)
class Overview:
    users: int | None
    median_length: float
    lengths: list[Bin]
    first_time: int | None  # Microseconds since 1970.
    last_time: int | None
    attributes: dict[str, dict[str, int]]  # Each attribute's commonest values, with their sessions.


def overview(log: Log) -> Overview:
    return Overview(
        users=None if log.users is None else log.users.drop_nulls().n_unique(),
        median_length=float(np.median(log.lengths)),
        lengths=histogram(log.lengths, exact_below=2),
        first_time=None if log.times is None else int(log.times.min()),
        last_time=None if log.times is None else int(log.times.max()),
        attributes={column.name: _commonest(column) for column in log.attributes},
    )


def histogram(values: NDArray[np.integer], exact_below: int) -> list[Bin]:
    """A bin for each small value, then bins that double, since lengths and outliers have long tails."""
    if not len(values):
        return []
    edges = list(range(min(int(values.min()), 1), exact_below + 1))
    while edges[-1] <= values.max():
        edges.append(edges[-1] * 2)
    counts, _ = np.histogram(values, edges)
    return [Bin(low, high - 1, int(n)) for low, high, n in zip(edges, edges[1:], counts, strict=False)]


def operation_table(log: Log) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Each operation's events and sessions, in code order; and at least the first sessions that hold it."""
    width = len(log.operations)
    events, sessions = np.zeros(width, np.int64), np.zeros(width, np.int64)
    leading = []
    step = max(_SLICE_SESSIONS, width // 10)
    pair_type = np.int32 if step * width < 2**31 else np.int64
    for first in range(0, len(log), step):  # Slices sort within the cache, and bound the memory.
        offsets = log.offsets[first : first + step + 1]
        codes = log.events[offsets[0] : offsets[-1]]
        bases: NDArray[np.integer] = np.arange(0, (len(offsets) - 1) * width, width, dtype=pair_type)
        pairs = np.repeat(bases, np.diff(offsets)) + codes
        pairs.sort()
        session, operation = np.divmod(pairs[np.append(True, pairs[1:] != pairs[:-1])], width)
        wanted = (sessions < LEADING_SESSIONS)[operation]
        leading.append(pl.DataFrame({"group": operation[wanted], "session": session[wanted] + first}))
        events += np.bincount(codes, minlength=width)
        sessions += np.bincount(operation, minlength=width)
    return pl.DataFrame({"name": log.operations, "events": events, "sessions": sessions}), pl.concat(leading)


def leading_sessions(log: Log, by_operation: pl.DataFrame) -> pl.DataFrame:
    """The first sessions behind each figure. A group is an operation's code, or minus a bin's `low`."""
    lows = 2 ** (np.frexp(log.lengths)[1] - 1)
    by_length = pl.DataFrame({"group": -lows, "session": np.arange(len(log))})
    groups = pl.concat([by_operation.cast(pl.Int32), by_length.cast(pl.Int32)])
    return groups.group_by("group", maintain_order=True).head(LEADING_SESSIONS)


def _commonest(column: pl.Series) -> dict[str, int]:
    counts = column.rename("value").drop_nulls().value_counts()
    return dict(counts.sort(["count", "value"], descending=[True, False]).head(LISTED_VALUES).iter_rows())
