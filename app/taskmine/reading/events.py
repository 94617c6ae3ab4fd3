"""From a table's rows to events: a pure function of a batch of columns and a layout."""

from collections.abc import Mapping, Sequence

import polars as pl

from taskmine.reading import limits
from taskmine.reading.coder import categorised
from taskmine.reading.layout import Layout, Rows
from taskmine.reading.options import ReadingOptions
from taskmine.reading.table import as_text
from taskmine.reading.times import Style, parse_times

NO_OPERATION = "no operation"
NO_SESSION = "no session id"
NO_USER = "no user"
NO_TIME = "no time"
BAD_TIME = "unreadable time"
TOO_LONG = f"a name or id is longer than the limit of {limits.MAX_NAME_LENGTH:,} characters"
_MIDNIGHT = r"(?i)[ T](0?0:00(:00(\.0+)?)?|12:00(:00)? ?am) ?(z|[+-][\d:]+)?$"


class _Batch:
    """Columns as trimmed text. One that this batch lacks is empty."""

    def __init__(self, columns: Mapping[str, pl.Series], height: int) -> None:
        self._columns = columns
        self.empty = pl.Series(dtype=pl.String).extend_constant(None, height)

    def raw(self, name: str) -> pl.Series:
        return self._columns.get(name, self.empty)

    def first_filled(self, names: Sequence[str]) -> pl.Series:
        found = [as_text(self._columns[name]) for name in names if name in self._columns] or [self.empty]
        return found[0] if len(found) == 1 else pl.select(pl.coalesce(found)).to_series()

    def names(self, columns: Sequence[str]) -> pl.Series:
        """As `first_filled`, but as categories."""
        return categorised(self.raw(columns[0]) if len(columns) == 1 else self.first_filled(columns))

    def matches(self, rows: Rows) -> pl.Series:
        return self.first_filled([rows.column]).str.to_lowercase().is_in(rows.values).fill_null(False)


def extract_events(
    columns: Mapping[str, pl.Series], height: int, layout: Layout, style: Style, options: ReadingOptions
) -> pl.DataFrame:
    """A row for each row given.

    Always `operation`, `session`, `user`, `is_left_out`, and `fault`: why the row is rejected, if it is.
    If the layout has them, also the columns of `parse_times`, `tie_0`, `tie_1`… and `key`, which duplicates
    share. The first three are categories, trimmed but not yet normalised.
    """
    batch = _Batch(columns, height)
    session = batch.names(layout.session)
    if layout.no_session:
        session = session.set(session.eq_missing(layout.no_session), None)
    events = pl.DataFrame(
        {
            "operation": _operation(batch, layout),
            "session": session,
            "user": batch.names(layout.user),
            "is_left_out": _is_left_out(batch, layout),
        }
    )
    faults = {NO_OPERATION: pl.col("operation").is_null()}
    if layout.time:
        written = time_column(columns, height, layout)
        events = events.hstack(_settled(parse_times(written, style, options.timezone), options))
        if not layout.is_in_order:
            faults[NO_TIME] = pl.lit(written.is_null())
            faults[BAD_TIME] = pl.col("day_first").is_null() & pl.col("month_first").is_null()
    if (layout.session or layout.user) and not layout.has_own_sessions:
        faults[NO_SESSION if layout.session else NO_USER] = (
            pl.col("session").is_null() & pl.col("user").is_null()
        )
    for name in ("operation", "session", "user"):
        if (events[name].cat.len_bytes() > limits.MAX_NAME_LENGTH).any():
            is_long = pl.col(name).cat.len_chars() > limits.MAX_NAME_LENGTH
            faults[TOO_LONG] = faults.get(TOO_LONG, pl.lit(False)) | is_long
    ties = {
        f"tie_{index}": batch.first_filled([name]).cast(pl.Float64, strict=False).fill_null(0)
        for index, name in enumerate(layout.tie_breakers)
    }
    events = events.with_columns(**ties, fault=_first_fault(events, faults))
    return events.with_columns(key=_duplicate_key(batch, layout)) if layout.duplicate_key else events


def time_column(columns: Mapping[str, pl.Series], height: int, layout: Layout) -> pl.Series:
    batch = _Batch(columns, height)
    if layout.date:
        day = batch.first_filled([layout.date]).str.replace(_MIDNIGHT, "")
        return day + " " + batch.first_filled(layout.time)
    main = batch.raw(layout.time[0])
    return main if len(layout.time) == 1 or not main.has_nulls() else batch.first_filled(layout.time)


def _operation(batch: _Batch, layout: Layout) -> pl.Series:
    if not (layout.naming or layout.operation_suffixes):
        return batch.names(layout.operation)
    name = batch.first_filled(layout.operation)
    if layout.naming:
        special = batch.first_filled(layout.naming.columns)
        name = special.zip_with(batch.matches(layout.naming.rows) & special.is_not_null(), name)
    parts = [name, *(batch.first_filled([suffix]) for suffix in layout.operation_suffixes)]
    return categorised(pl.select(pl.concat_str(parts, separator=":", ignore_nulls=True)).to_series())


def _is_left_out(batch: _Batch, layout: Layout) -> pl.Series:
    is_left_out = batch.matches(layout.left_out) if layout.left_out else batch.empty.is_not_null()
    if layout.lifecycle:
        step = batch.first_filled([layout.lifecycle]).str.to_lowercase()
        is_left_out |= (step != "complete").fill_null(False)
    return is_left_out


def _settled(times: pl.DataFrame, options: ReadingOptions) -> pl.DataFrame:
    if options.day_first:
        return times.with_columns(month_first="day_first")
    return times.with_columns(day_first="month_first") if options.month_first else times


def _first_fault(events: pl.DataFrame, faults: dict[str, pl.Expr]) -> pl.Expr:
    found = [pl.when(test).then(pl.lit(test.name)) for test in events.select(**faults) if test.any()]
    return pl.coalesce([*found, pl.lit(None, pl.String)])


def _duplicate_key(batch: _Batch, layout: Layout) -> pl.Expr:
    """A 64-bit hash, since the ids themselves would outweigh the rest of the log. Zero stands for none."""
    parts = pl.DataFrame(
        {str(index): batch.first_filled([name]) for index, name in enumerate(layout.duplicate_key)}
    )
    return pl.when(parts["0"].is_not_null()).then(parts.hash_rows() | 1).otherwise(pl.lit(0, pl.UInt64))
