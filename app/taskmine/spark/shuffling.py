"""Moving rows between executors as packed frames, so that Spark handles few records."""

import io
from collections.abc import Iterable, Iterator
from typing import TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pandas.util import hash_array
from pyspark import RDD

from taskmine.reading.coder import Coder
from taskmine.spark.sources import gathered

Hashes: TypeAlias = NDArray[np.uint64]

ROWS_PER_PARTITION = 2_500_000


def pack(frame: pl.DataFrame) -> bytes:
    """Parquet's dictionaries shrink a log's repetitive text about thirtyfold."""
    buffer = io.BytesIO()
    frame.write_parquet(buffer, compression="lz4", statistics=False)
    return buffer.getvalue()


def unpack(data: bytes, columns: list[str] | None = None) -> pl.DataFrame:
    return pl.read_parquet(data, columns=columns)


def hashes_of(text: pl.Series, seed: int = 0) -> Hashes:
    """The same on every machine, which polars does not promise, and for every spelling of an accent."""
    coder = Coder()
    coder.add(text)
    codes, values = coder.finish()
    hashes: Hashes = hash_array(values.fill_null("").to_numpy(), hash_key=f"{seed:016}", categorize=False)
    return hashes[codes]


def regrouped(frames: "RDD[pl.DataFrame]", key: str, rows: int) -> "RDD[pl.DataFrame]":
    """One frame for each partition, such that rows with the same hash in `key` are in the same frame."""
    partitions = max(-(-rows // ROWS_PER_PARTITION), frames.context.defaultParallelism, 2)

    def scatter(own: Iterable[pl.DataFrame]) -> Iterator[tuple[int, bytes]]:
        for frame in gathered(own, ROWS_PER_PARTITION):
            # The reader sets the lowest bit of a duplicate key.
            targets = frame.with_columns(__target=pl.col(key) // 2 % partitions)
            for (target,), part in targets.partition_by("__target", as_dict=True, include_key=False).items():
                yield target, pack(part)

    def join(parts: Iterable[tuple[int, bytes]]) -> Iterator[pl.DataFrame]:
        if received := [unpack(data) for _, data in parts]:
            yield pl.concat(received, how="diagonal")

    return frames.mapPartitions(scatter).partitionBy(partitions, int).mapPartitions(join)
