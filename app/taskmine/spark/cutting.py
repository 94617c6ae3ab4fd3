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
from taskmine.spark.sifting import ATTRIBUTE


class Partition(NamedTuple):
    log: Log
    places: NDArray[np.int64]  # Per session. A stable sort by these gives a single machine's order.


def cut(events: pl.DataFrame, layouts: Sequence[Layout], options: ReadingOptions) -> Partition | None:
    """None if the recipe leaves nothing of these events."""
    events = events.sort("position").with_columns(pl.lit(0, pl.UInt32).alias(FILE))
    if "trace" in events:
        trace = pl.col("trace")
        number = pl.when(pl.col("user").is_null()).then(trace.cast(pl.String))
        named = pl.concat_str("user", trace, separator="-")
        events = events.with_columns(session=pl.coalesce("session", number, named), trace=trace.rank("dense"))
    names = dict.fromkeys(name for layout in layouts for name in layout.attributes)
    blank = pl.repeat(None, events.height, dtype=pl.String, eager=True)
    attributes = {name: events.get_column(ATTRIBUTE + name, default=blank) for name in names}

    collector = Collector(options, [])
    collector.layouts = list(layouts)
    collector.keep(events, attributes, layouts[0])
    log = collector.build(is_month_first=False, may_reverse=False)
    openings = events.group_by("stream").agg(pl.col("position").min())
    places = events["stream"][collector.first_rows].replace_strict(*openings).to_numpy()

    # An attribute that is blank here may be filled elsewhere, so --where must find it.
    blanks = [blank.head(len(log)).alias(name) for name, values in attributes.items() if not values.count()]
    log = replace(log, attributes=pl.DataFrame([*log.attributes, *blanks]))
    try:
        cleaned = options.apply(replace(log, session_ids=pl.Series(np.arange(len(log)))))
    except NothingLeftError:
        return None
    kept = cleaned.session_ids.to_numpy()
    return Partition(replace(cleaned, session_ids=log.session_ids[kept]), places[kept])
