"""What no one piece can tell: each event's position, the duplicates, and the files sorted newest first."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise

import numpy as np
import polars as pl
from pyspark import RDD

from taskmine.log import offsets_of
from taskmine.reading.collector import files_as_users
from taskmine.reading.sessions import Trend, first_occurrences
from taskmine.spark.chunks import Chunk, FileKey, Part, PieceKey, Stretch
from taskmine.spark.shuffling import pack, regrouped, unpack
from taskmine.spark.sifting import Receipt


@dataclass(frozen=True)
class Order:
    """Decided once on the driver, and then applied to every part."""

    piece_starts: dict[PieceKey, int]
    is_month_first: bool
    mirrors: dict[FileKey, int]  # For a file sorted newest first: its first position plus its last.
    users: dict[FileKey, str]  # Where each file is one user's stream.

    @classmethod
    def of(cls, receipt: Receipt) -> "Order":
        layouts, is_month_first = receipt.accounts.layouts, receipt.accounts.date_order.is_month_first()
        pieces = sorted(receipt.rows)
        starts = dict(zip(pieces, accumulate(map(receipt.rows.__getitem__, pieces), initial=0), strict=False))
        mirrors, users = {}, {}
        if not all(layout.is_in_order for layout in layouts):
            for file, group in groupby(sorted(receipt.stretches), lambda stretch: stretch.chunk.file):
                if _is_newest_first(stretches := list(group), is_month_first):
                    first, last = stretches[0].chunk, stretches[-1].chunk
                    stop = starts[last.piece] + last.first + last.length
                    mirrors[file] = starts[first.piece] + first.first + stop - 1
        if not layouts[0].has_identity and len(receipt.files) > 1:
            users = dict(zip(receipt.files, files_as_users(list(receipt.files.values())), strict=True))
        return cls(starts, is_month_first, mirrors, users)

    def start_of(self, chunk: Chunk) -> int:
        return self.piece_starts[chunk.piece] + chunk.first

    def events_of(self, part: Part, as_read: bool = False) -> pl.DataFrame:
        """With the column `position`, and with the same time in `day_first` and `month_first`."""
        events = unpack(part.events)
        rows = events.drop_in_place("row").to_numpy()
        offsets = offsets_of(np.array([chunk.length for chunk in part.chunks]))
        bounds = np.searchsorted(rows, offsets)
        lengths, position = np.diff(bounds), rows.copy()
        for chunk, offset, (start, stop) in zip(part.chunks, offsets, pairwise(bounds), strict=False):
            position[start:stop] += self.start_of(chunk) - offset
            if chunk.file in self.mirrors and not as_read:
                position[start:stop] = self.mirrors[chunk.file] - position[start:stop]

        blank = pl.lit(None, pl.Categorical)
        columns = {name: blank for name in ("session", "user") if name not in events}
        if self.users:
            users = pl.Series([self.users[chunk.file] for chunk in part.chunks], dtype=pl.Categorical)
            columns["user"] = pl.lit(users[np.repeat(np.arange(len(users)), lengths)])
        if "trace" in events:
            starts = np.repeat([self.piece_starts[chunk.piece] for chunk in part.chunks], lengths)
            columns["trace"] = pl.col("trace").cast(pl.Int64) + pl.Series(starts)
        if "day_first" in events:
            time = pl.col("month_first" if self.is_month_first and "month_first" in events else "day_first")
            columns |= {"day_first": time, "month_first": time}
        return events.with_columns(position=position, **columns)


def _is_newest_first(stretches: Sequence[Stretch], is_month_first: bool) -> bool:
    trends = [stretch.trends[is_month_first] for stretch in stretches]
    for before, after in pairwise(stretches):
        ends = before.ends[1], after.ends[0]
        times = np.array([end[is_month_first] or 0 for end in ends])
        trends.append(Trend.of(times, np.array([end[-1] for end in ends], np.uint64)))
    return Trend.total(trends).is_newest_first


def without_duplicates(parts: "RDD[Part]", order: Order, rows: int) -> "RDD[Part]":
    """Only the keys travel to meet each other. The places of the repeats travel back."""

    def keys_of(number: int, part: Part) -> pl.DataFrame:
        events = order.events_of(part, as_read=True).with_row_index("place")
        keys = events["key"] if "key" in events else pl.lit(0, pl.UInt64)
        return events.select("position", "place", key=keys, part=pl.lit(number, pl.Int64)).filter(
            pl.col("key") > 0
        )

    def repeats_in(keys: pl.DataFrame) -> Iterator[tuple[int, np.ndarray]]:
        keys = keys.sort("position")
        for (number,), own in keys.filter(~first_occurrences(keys["key"].to_numpy())).group_by("part"):
            yield number, own["place"].to_numpy()

    def thinned(group: tuple[Iterable[Part], Iterable[np.ndarray]]) -> Part:
        (part,), repeats = group
        events = unpack(part.events).drop("key", strict=False)
        is_kept = np.ones(events.height, np.bool_)
        for places in repeats:
            is_kept[places] = False
        return part._replace(events=pack(events.filter(is_kept)))

    # A part's first position names it, whatever the order in which a shuffle delivers it.
    numbered = parts.keyBy(lambda part: int(order.events_of(part, as_read=True)["position"][0]))
    repeats = regrouped(numbered.map(lambda each: keys_of(*each)), "key", rows).flatMap(repeats_in)
    return numbered.cogroup(repeats, repeats.getNumPartitions()).values().map(thinned)
