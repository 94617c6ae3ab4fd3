"""Reads one kind of table: each batch becomes flat rows of events, under the layout of the first."""

import re
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from taskmine.errors import InputError
from taskmine.reading.doubts import doubts_about
from taskmine.reading.events import extract_events, time_column
from taskmine.reading.json_records import check_depth, load
from taskmine.reading.layout import Layout
from taskmine.reading.names import LISTS, find, plain, roles_named
from taskmine.reading.nested import JsonColumns, flatten
from taskmine.reading.options import ReadingOptions
from taskmine.reading.roles import Sample, choose_layout
from taskmine.reading.session_lines import separator_of, split_sessions
from taskmine.reading.table import FAULT, LINE, OPENS, PADDING, as_text, own_columns
from taskmine.reading.times import Style, style_of


class Extract(NamedTuple):
    rows: pl.DataFrame  # As in the file, but one for each event.
    events: pl.DataFrame
    attributes: dict[str, pl.Series]
    times: pl.Series | None  # As written, for messages.


class Fields:
    """The fields of a table by dotted path, as some rows of its first batch show them."""

    def __init__(self, name: str, first: pl.DataFrame, options: ReadingOptions) -> None:
        self.json = JsonColumns(name, first, options.columns)
        rows = self.json.decode(self.json.sample)
        columns = own_columns(rows)
        has_operation = "operation" in roles_named(
            column.name for column in columns if plain(column.name) not in LISTS
        )
        lists = [column.name for column in columns if plain(column.name) in LISTS and _holds_records(column)]
        # The column that holds a session's events as objects.
        self.record_list = lists[0] if lists and not has_operation else None
        self.sample = flatten(own_columns(_one_per_row(rows, self.record_list) if self.record_list else rows))


class RowReader:
    def __init__(self, name: str, format: str, fields: Fields, options: ReadingOptions) -> None:
        self.name, self._fields, self._options = name, fields, options
        layout = choose_layout(name, fields.sample, options)
        self._operation = operation = layout.operation[0]
        values = fields.sample.get(operation, pl.Series(dtype=pl.String))
        self._separator = (
            _separator(values, layout, fields.sample, options) if values.dtype == pl.String else None
        )
        is_list_text = bool(self._separator or layout.later_steps)
        self._is_list = is_list_text or values.dtype in (pl.List, pl.Array)
        is_xes_trace = format == "xes" and options.session in (None, "case:concept:name")
        has_own_sessions = is_xes_trace or (bool(self._is_list or fields.record_list) and not layout.session)
        if has_own_sessions and not layout.session and (ids := tuple(find("id", list(fields.sample))[:1])):
            layout = replace(
                layout, session=ids, attributes=tuple(name for name in layout.attributes if name not in ids)
            )
        is_in_order = self._is_list or (is_xes_trace and not options.time)
        self.layout = replace(layout, is_in_order=is_in_order, has_own_sessions=has_own_sessions)
        self.doubts = tuple(doubts_about(fields.sample, self.layout, options))
        self.format = layout.vendor or ("rows" if is_list_text else format)
        self._has_header = format not in ("json", "xes")
        self._paths = (*layout.role_columns, *layout.attributes)
        fields.json.narrow(self._paths)
        height = max(map(len, fields.sample.values()), default=0)
        self._style: Style = (
            style_of(time_column(fields.sample, height, layout)) if layout.time else "written"
        )

    @property
    def groups_by(self) -> dict[str, bool]:
        """What the files of one log must agree on."""
        has_sessions = bool(self.layout.session) or self.layout.has_own_sessions
        return {
            "session": has_sessions,
            "user": has_sessions or bool(self.layout.user),
            "time": bool(self.layout.time),
        }

    def extract(self, batch: pl.DataFrame) -> Extract:
        rows = self._fields.json.decode(batch)
        if self._fields.record_list:
            rows = _one_per_row(rows, self._fields.record_list)
        elif self._is_list:
            steps = flatten(own_columns(rows), [self._operation, *self.layout.later_steps])
            sessions = self._as_lists(list(steps.values())).alias(self._operation)
            rows = _one_per_row(rows.with_columns(sessions), self._operation)
            if rows[self._operation].dtype == pl.String:  # Padding between separators is no event.
                rows = _keeping(rows, rows[self._operation].str.strip_chars(PADDING).ne_missing(""))
        columns = flatten(own_columns(rows), self._paths)
        if self._is_list:
            columns[self._operation] = rows[self._operation]
        events = extract_events(columns, rows.height, self.layout, self._style, self._options)
        if FAULT in rows:
            is_sound = rows[FAULT].is_null()
            events = events.with_columns(
                pl.col("is_left_out") & is_sound, fault=rows[FAULT].fill_null(events["fault"])
            )
        attributes = {name: columns[name] for name in self.layout.attributes if name in columns}
        times = time_column(columns, rows.height, self.layout) if self.layout.time else None
        is_filler = self._is_filler(rows, events)
        if is_filler is None:
            return Extract(rows, events, attributes, times)
        times = None if times is None else times.filter(~is_filler)
        attributes = {name: values.filter(~is_filler) for name, values in attributes.items()}
        return Extract(_keeping(rows, ~is_filler), events.filter(~is_filler), attributes, times)

    def _as_lists(self, columns: list[pl.Series]) -> pl.Series:
        sessions = columns[0]
        if self.layout.later_steps:
            return pl.select(pl.concat_list(map(as_text, columns)).list.drop_nulls()).to_series()
        if self._separator is None:
            return sessions.arr.to_list() if sessions.dtype == pl.Array else sessions
        text = as_text(sessions)
        is_list = (text.str.starts_with("[") & text.str.ends_with("]")).fill_null(False)
        found = split_sessions(pl.lit(text), self._separator)
        if is_list.any():
            check_depth(self.name, text)
            lists = [cell and _list_in(cell) for cell in text.set(~is_list, None)]
            found = pl.when(is_list).then(pl.Series(lists, dtype=pl.List(pl.String))).otherwise(found)
        return pl.select(found).to_series().alias(sessions.name)

    def _is_filler(self, rows: pl.DataFrame, events: pl.DataFrame) -> pl.Series | None:
        """Empty rows and repeats of the header, which are not counted as rows at all."""
        if not self._has_header:
            return None
        headings = [column.name for column in own_columns(rows)]
        spellings = list(
            {spell(name) for name in headings for spell in (str, str.lower, str.upper, str.title)}
        )
        is_named = events["operation"].is_in(spellings) | events["session"].is_in(spellings)
        suspects = (events["fault"].is_not_null() | is_named).arg_true()
        if FAULT in rows:
            suspects = suspects.filter(rows[FAULT][suspects].is_null())
        if suspects.is_empty():
            return None
        cells = [column for column in own_columns(rows[suspects]) if not column.dtype.is_nested()]
        texts = [
            as_text(column).str.strip_chars(PADDING + "`").str.to_lowercase().fill_null("")
            for column in cells
        ]
        is_void = pl.all_horizontal(True, *((text == "") | (text == text.name.lower()) for text in texts))
        is_filler = pl.select(is_void & pl.repeat(bool(texts), len(suspects))).to_series()
        self._refuse_other_header(rows[suspects], texts, is_filler)
        return pl.repeat(False, rows.height, eager=True).scatter(suspects, is_filler)

    def _refuse_other_header(self, rows: pl.DataFrame, texts: list[pl.Series], is_filler: pl.Series) -> None:
        """Where exports were joined, the rows below such a header would be read from the wrong columns."""
        names = [text.name.lower() for text in texts]
        if len(names) < 2 or any(map(str.isdecimal, names)):
            return
        shared = pl.concat_list(texts).list.set_intersection(pl.lit(names))
        is_header = shared.list.contains(self._operation.lower()) & (2 * shared.list.len() > len(names))
        for row in (pl.select(is_header).to_series() & ~is_filler).arg_true().head(1):
            raise InputError(
                f"{self.name}, line {rows[LINE][row]:,}: the header comes again, with other columns or in "
                "another order. Save each part as a file of its own."
            )


def _separator(values: pl.Series, layout: Layout, sample: Sample, options: ReadingOptions) -> str | None:
    """What stands between the operations in a cell, if each cell of this column holds a whole session."""
    if layout.later_steps or not (options.format == "rows" or plain(values.name) in LISTS):
        return None
    separator = separator_of(values.drop_nulls())
    if options.format == "rows" or values.str.starts_with("[").any():
        return separator
    # A column called `actions` may well hold one action in each row, with spaces in its name.
    ids = [sample[name] for name in (*layout.session, *layout.user) if name in sample]
    has_row_per_event = pl.DataFrame(ids).is_duplicated().any() if layout.session else bool(layout.time)
    return None if has_row_per_event and (layout.session or separator == " ") else separator


def _holds_records(column: pl.Series) -> bool:
    return isinstance(column.dtype, pl.List) and column.dtype.inner == pl.Struct


def _one_per_row(rows: pl.DataFrame, column: str) -> pl.DataFrame:
    """A row for each item of the list. An empty list leaves none, and a missing one leaves a null."""
    items = rows.with_row_index(OPENS).explode(column)
    return items.with_columns(pl.col(OPENS).ne_missing(pl.col(OPENS).shift()))


def _keeping(rows: pl.DataFrame, keep: pl.Series) -> pl.DataFrame:
    """Filter rows. If a session's first row goes, the next one opens it."""
    if keep.all():
        return rows
    if OPENS not in rows:
        return rows.filter(keep)
    kept = rows.with_columns(pl.col(OPENS).cum_sum()).filter(keep)
    return kept.with_columns(pl.col(OPENS).ne_missing(pl.col(OPENS).shift()))


def _list_in(cell: str) -> list[str]:
    """A list as JSON writes it, or as pandas does, with Python's quotes."""
    items = load(cell)
    if isinstance(items, list):
        return [str(item).encode(errors="replace").decode() for item in items if item is not None]
    quoted = re.findall(r"'([^']*)'|\"([^\"]*)\"", cell)
    return ["".join(item) for item in quoted] or cell.strip("[]").split(",")
