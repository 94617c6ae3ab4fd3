"""What no one piece can tell: each event's position, the duplicates, and the files sorted newest first."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
import polars as pl
from pyspark import RDD

from taskmine.reading.sessions import Trend, first_occurrences
from taskmine.spark.shuffling import pack, regrouped, unpack
from taskmine.spark.sifting import Chunk, FileKey, PieceKey


@dataclass(frozen=True)
class Order:
    """Decided once on the driver, and then applied to every chunk."""

    piece_starts: dict[PieceKey, int]
    is_month_first: bool
    mirrors: dict[FileKey, int] = field(default_factory=dict)  # Newest first: first plus last position.

    def start_of(self, chunk: Chunk) -> int:
        return self.piece_starts[chunk.piece] + chunk.first

    def events_of(self, chunk: Chunk, columns: list[str] | None = None) -> pl.DataFrame:
        """With the column `position`, and with the same time in `day_first` and `month_first`."""
        events = unpack(chunk.events, columns)
        position = pl.int_range(events.height) + self.start_of(chunk)
        if chunk.file in self.mirrors:
            position = self.mirrors[chunk.file] - position
        if "day_first" in events:
            time = pl.coalesce("month_first", "day_first") if self.is_month_first else pl.col("day_first")
            events = events.with_columns(day_first=time, month_first=time)
        return events.with_columns(position=position)


def without_duplicates(chunks: "RDD[Chunk]", order: Order, rows: int) -> "RDD[Chunk]":
    """Only the keys travel to meet each other. The positions of the repeats travel back."""

    def keys_of(chunk: Chunk) -> pl.DataFrame:
        events = order.events_of(chunk)
        keys = events["key"] if "key" in events else pl.lit(0, pl.UInt64)
        return events.select("position", key=keys, chunk=pl.lit(order.start_of(chunk), pl.Int64)).filter(
            pl.col("key") > 0
        )

    def repeats_in(keys: pl.DataFrame) -> Iterator[tuple[int, np.ndarray]]:
        keys = keys.sort("position")
        for (start,), own in keys.filter(~first_occurrences(keys["key"].to_numpy())).group_by("chunk"):
            yield start, own["position"].to_numpy() - start

    def thinned(group: tuple[Iterable[Chunk], Iterable[np.ndarray]]) -> Chunk:
        (chunk,), repeats = group
        events = unpack(chunk.events).drop("key", strict=False)
        is_kept = np.ones(events.height, np.bool_)
        for places in repeats:
            is_kept[places] = False
        return chunk._replace(events=pack(events.filter(is_kept)))

    repeats = regrouped(chunks.map(keys_of), "key", rows).flatMap(repeats_in)
    return chunks.keyBy(order.start_of).cogroup(repeats, repeats.getNumPartitions()).values().map(thinned)


class _Stretch(NamedTuple):
    file: FileKey
    first: int
    last: int
    trend: Trend
    ends: list[tuple[int, int]]  # The time and stream of its first and last events.


def mirrors_of(chunks: "RDD[Chunk]", order: Order) -> dict[FileKey, int]:
    """For each file that is sorted newest first, what turns its positions round."""

    def stretch_of(chunk: Chunk) -> Iterator[_Stretch]:
        events = order.events_of(chunk, ["day_first", "month_first", "stream"])
        if events.height:
            ends = events.select("day_first", "stream")[[0, -1]].rows()
            first, last = events["position"][[0, -1]]
            yield _Stretch(chunk.file, first, last, _trend(events), ends)

    mirrors = {}
    for file, group in groupby(sorted(chunks.flatMap(stretch_of).collect()), lambda stretch: stretch.file):
        stretches = list(group)
        trends = [stretch.trend for stretch in stretches]
        for before, after in pairwise(stretches):
            schema = {"day_first": pl.Int64, "stream": pl.UInt64}
            trends.append(_trend(pl.DataFrame([before.ends[1], after.ends[0]], schema, orient="row")))
        if Trend(*np.sum(trends, axis=0).tolist()).is_newest_first:
            mirrors[file] = stretches[0].first + stretches[-1].last
    return mirrors


def _trend(events: pl.DataFrame) -> Trend:
    return Trend.of(events["day_first"].to_numpy(), events["stream"].to_numpy())
