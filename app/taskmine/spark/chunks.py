"""Sifted events on their way to the partition that has the rest of their stream."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

import polars as pl

from taskmine.reading.coder import per_value
from taskmine.reading.sessions import Trend
from taskmine.spark.shuffling import Packed, hashes_of, joined, scattered

PieceKey: TypeAlias = tuple[int, int, int]
FileKey: TypeAlias = tuple[int, int]  # A file, and which of its members if it is an archive.

ATTRIBUTE = "@"  # Before an attribute's name, among the columns of events.
DATE_READINGS = ("day_first", "month_first")


class Chunk(NamedTuple):
    """Consecutive events of one file."""

    piece: PieceKey
    file: FileKey
    first: int  # Among the events of its piece.
    length: int


class Part(NamedTuple):
    """One partition's share of some chunks. The column `row` numbers the events of them all."""

    chunks: list[Chunk]
    events: Packed


class Stretch(NamedTuple):
    """How times move through a chunk, under each of the date readings."""

    chunk: Chunk
    trends: list[Trend]
    ends: list[tuple[int | None, ...]]  # The two times and the stream of its first and last events.

    @classmethod
    def of(cls, chunk: Chunk, events: pl.DataFrame) -> "Stretch":
        times = events.select(*DATE_READINGS, "stream")
        trends = [Trend.of(times[name].to_numpy(), times["stream"].to_numpy()) for name in DATE_READINGS]
        return cls(chunk, trends, times[[0, -1]].rows())


def streams_of(events: pl.DataFrame, file_name: str = "", piece: object = None) -> pl.Series:
    """A hash of what holds a session together. Traces that are numbered within a piece need that too."""
    if "trace" in events:
        return events["trace"].cast(pl.UInt64) * 2 + hashes_of(pl.Series([str(piece)])) // 2
    sessions = per_value(events["session"], hashes_of)
    if not sessions.has_nulls():
        return sessions
    of_user = partial(hashes_of, seed=1)  # The seed keeps user 7 apart from session 7.
    users = per_value(events["user"], of_user).fill_null(of_user(pl.Series([file_name]))[0])
    return sessions.fill_null(users) if sessions.count() else users


def parts_of(sifted: Sequence[tuple[Chunk, pl.DataFrame]], partitions: int) -> Iterator[tuple[int, Part]]:
    if not sifted:
        return
    events = joined([own for _, own in sifted]).with_columns(row=pl.int_range(pl.len()))
    streams = events.drop_in_place("stream")
    # Most logs have no use for these columns.
    if "day_first" in events and events["month_first"].equals(events["day_first"]):
        events = events.drop("month_first")
    if "nanoseconds" in events and not events["nanoseconds"].sum():
        events = events.drop("nanoseconds")
    events = events.drop(name for name in ("session", "user") if not events[name].count())
    for target, packed in scattered(events, streams, partitions):
        yield target, Part([chunk for chunk, _ in sifted], packed)
