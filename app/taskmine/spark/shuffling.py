"""Moving rows between executors as packed frames, so that Spark handles few records."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
from pyspark import RDD
from xxhash import xxh3_64_intdigest

from taskmine.reading.coder import normalised, per_value

ROWS_PER_PARTITION = 2_500_000


class Packed(NamedTuple):
    """A frame in a few bytes a row."""

    numbers: bytes
    texts: dict[str, list[str]]  # What the numbers in these columns stand for.
    steps: list[str]  # These hold the difference from the row before, which in a log is small.


def pack(frame: pl.DataFrame) -> Packed:
    texts: dict[str, list[str]] = {}

    def numbered(distinct: pl.Series) -> pl.Series:
        texts[distinct.name] = distinct.to_list()
        return pl.Series(distinct.name, np.arange(len(distinct), dtype=np.min_scalar_type(len(distinct))))

    steps = [column.name for column in frame if column.dtype == pl.Int64 and not column.has_nulls()]
    numbers = frame.with_columns(
        *(per_value(column, numbered) for column in frame if isinstance(column.dtype, pl.Categorical)),
        *(pl.col(name) - pl.col(name).shift(fill_value=0) for name in steps),
    )
    return Packed(numbers.write_ipc(None, compression="lz4").getvalue(), texts, steps)


def unpack(packed: Packed) -> pl.DataFrame:
    numbers = pl.read_ipc(packed.numbers)
    return numbers.with_columns(
        *(
            pl.Series(name, texts, pl.Categorical).gather(numbers[name])
            for name, texts in packed.texts.items()
        ),
        *(pl.Series(name, np.cumsum(numbers[name].to_numpy())) for name in packed.steps),
    )


def hashes_of(text: pl.Series, seed: int = 0) -> pl.Series:
    """The same on every machine, which polars does not promise, and for every spelling of an accent."""
    values = normalised(text.fill_null("")).cast(pl.Binary).to_list()
    return pl.Series(text.name, [xxh3_64_intdigest(value, seed) for value in values], pl.UInt64)


def joined(frames: list[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(frames, how="diagonal")


def gathered(frames: Iterable[pl.DataFrame], rows: int) -> Iterator[pl.DataFrame]:
    """Frames joined up to about this many rows, since each has a fixed cost."""
    pending: list[pl.DataFrame] = []
    height = 0
    for frame in frames:
        pending.append(frame)
        if (height := height + frame.height) >= rows:
            yield joined(pending)
            pending, height = [], 0
    if height:
        yield joined(pending)


def scattered(frame: pl.DataFrame, hashes: pl.Series, partitions: int) -> Iterator[tuple[int, Packed]]:
    """Each partition's rows, packed."""
    targets = frame.with_columns(__target=hashes // 2 % partitions)  # A duplicate key's lowest bit is set.
    for (target,), part in targets.partition_by("__target", as_dict=True, include_key=False).items():
        yield target, pack(part)


def regrouped(frames: "RDD[pl.DataFrame]", key: str, rows: int) -> "RDD[pl.DataFrame]":
    """One frame for each partition, such that rows with the same hash in `key` are in the same frame."""
    partitions = max(-(-rows // ROWS_PER_PARTITION), frames.context.defaultParallelism, 2)

    def scatter(own: Iterable[pl.DataFrame]) -> Iterator[tuple[int, Packed]]:
        for frame in gathered(own, ROWS_PER_PARTITION):
            yield from scattered(frame, frame[key], partitions)

    return as_one(frames.mapPartitions(scatter).partitionBy(partitions, int).values().map(unpack))


def as_one(frames: "RDD[pl.DataFrame]") -> "RDD[pl.DataFrame]":
    """Each partition's frames, if it has any, joined."""
    return frames.mapPartitions(lambda own: [joined(each)] if (each := list(own)) else [])
