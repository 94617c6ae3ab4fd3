"""From the events of whole streams to a partition's sessions, by the usual rules."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from taskmine.log import Log
from taskmine.reading import ReadingOptions
from taskmine.reading.collector import Collector
from taskmine.reading.layout import Layout
from taskmine.reading.table import FILE
from taskmine.recipe import NothingLeftError
from taskmine.spark.chunks import ATTRIBUTE, streams_of
from taskmine.spark.shuffling import Packed, pack, unpack


class Partition(NamedTuple):
    log: Log
    places: NDArray[np.int64]  # Per session. A stable sort by these gives a single machine's order.


class PackedPartition(NamedTuple):
    """As it waits on an executor's disk. Every pass over the log has to fetch it from there."""

    rest: Partition
    events: Packed
    times: Packed | None

    @classmethod
    def of(cls, partition: Partition) -> "PackedPartition":
        log = partition.log
        events = pack(pl.DataFrame([log.events.astype(np.min_scalar_type(len(log.operations)))]))
        times = None if log.times is None else pack(pl.DataFrame([log.times]))
        return cls(partition._replace(log=replace(log, events=log.events[:0], times=None)), events, times)

    def opened(self) -> Partition:
        events = unpack(self.events).to_series().to_numpy().astype(np.int32)
        times = None if self.times is None else unpack(self.times).to_series().to_numpy()
        return self.rest._replace(log=replace(self.rest.log, events=events, times=times))


def cut(
    events: pl.DataFrame, layouts: Sequence[Layout], options: ReadingOptions
) -> tuple[Partition | None, frozenset[str]]:
    """The partition, or None if the recipe leaves nothing of it; and its operations before the recipe."""
    events = events.sort("position").with_columns(pl.lit(0, pl.UInt32).alias(FILE))
    streams = streams_of(events)
    if "trace" in events:
        trace, user = pl.col("trace"), pl.col("user").cast(pl.String)
        number = pl.when(user.is_null()).then(trace.cast(pl.String))
        ids = pl.coalesce(
            pl.col("session").cast(pl.String), number, pl.concat_str(user, trace, separator="-")
        )
        events = events.with_columns(session=ids.cast(pl.Categorical), trace=trace.rank("dense"))
    names = dict.fromkeys(name for layout in layouts for name in layout.attributes)
    blank = pl.repeat(None, events.height, dtype=pl.String, eager=True)
    attributes = {name: events.get_column(ATTRIBUTE + name, default=blank) for name in names}

    collector = Collector(options, [])
    collector.layouts = list(layouts)
    collector.keep(events, attributes, layouts[0])
    log = collector.build(is_month_first=False, may_reverse=False)
    changes = (streams != streams.shift()).fill_null(True).arg_true()
    openings = changes.filter(streams[changes].is_first_distinct())
    places = streams[collector.first_rows].replace_strict(streams[openings], events["position"][openings])

    # An attribute that is blank here may be filled elsewhere, so --where must find it.
    blanks = [blank.head(len(log)).alias(name) for name, values in attributes.items() if not values.count()]
    log = replace(log, attributes=pl.DataFrame([*log.attributes, *blanks]))
    try:
        cleaned = options.apply(replace(log, session_ids=pl.Series(np.arange(len(log)))))
    except NothingLeftError:
        return None, frozenset(log.operations)
    kept = cleaned.session_ids.to_numpy()
    partition = Partition(replace(cleaned, session_ids=log.session_ids[kept]), places.to_numpy()[kept])
    return partition, frozenset(log.operations)
