"""A log at a glance."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from taskmine.log import Log

LISTED_VALUES = 30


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


def _commonest(column: pl.Series) -> dict[str, int]:
    counts = column.rename("value").drop_nulls().value_counts()
    return dict(counts.sort(["count", "value"], descending=[True, False]).head(LISTED_VALUES).iter_rows())
