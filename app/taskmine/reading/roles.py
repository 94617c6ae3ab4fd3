"""Choosing a layout for a table: the options first, then a vendor's row, then the usual names."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from taskmine.reading import limits
from taskmine.reading.layout import Layout, Naming, Rows
from taskmine.reading.names import (
    CASES,
    DATES,
    LIFECYCLE,
    LISTS,
    NUMBERED,
    STEP,
    USUAL_NAMES,
    best_fits,
    find,
    plain,
)
from taskmine.reading.options import NO_COLUMN, ReadingOptions
from taskmine.reading.table import UnsettledError, as_text, is_selector, listed, quoted
from taskmine.reading.times import CLOCK
from taskmine.reading.vendors import VENDORS, Vendor

Sample = Mapping[str, pl.Series]  # Some rows of every column, by dotted path.

_TIME_OR_JSON = re.compile(r'\d{4}-\d\d-\d\d[ T]\d\d:|\{["}]|\[["{\]]')


def choose_layout(name: str, sample: Sample, options: ReadingOptions) -> Layout:
    chooser = _Chooser(name, sample)
    layout = chooser.vendor_layout(options.format) or Layout(operation=())
    if options.operation:
        first, *suffixes = (chooser.named(column, "operation") for column in options.operation)
        if not (layout.operation[:1] == (first,) and not suffixes):
            layout = replace(layout, operation=(first,), operation_suffixes=tuple(suffixes), naming=None)
    elif not layout.vendor:
        first, *later = chooser.operation(options.columns, options.format == "rows")
        layout = replace(layout, operation=(first,), later_steps=tuple(later))
    for role in ("session", "time", "user"):
        if given := getattr(options, role):
            is_refused = given == NO_COLUMN and given not in sample
            layout = replace(layout, **{role: () if is_refused else (chooser.named(given, role),)})  # type: ignore[arg-type]
        elif not layout.vendor and not (role == "user" and _is_process_log(layout)):
            taken = (*options.columns, *layout.role_columns)
            layout = replace(layout, **{role: chooser.usual(role, taken)})  # type: ignore[arg-type]
    if options.event_id:
        layout = replace(layout, duplicate_key=(chooser.named(options.event_id, "event_id"),))
    steps = frozenset({LIFECYCLE, "lifecycle"} if _is_process_log(layout) else {LIFECYCLE})
    if options.lifecycle == "complete" and (marks := best_fits([steps], list(sample))):
        layout = replace(layout, lifecycle=marks[0])
    layout = replace(layout, date=chooser.date_beside(layout.time))
    return replace(layout, attributes=_attributes(sample, layout))


def _is_process_log(layout: Layout) -> bool:
    return any(plain(column) in CASES for column in layout.session)


class _Chooser:
    def __init__(self, name: str, sample: Sample) -> None:
        self._name, self._sample, self._columns = name, sample, list(sample)

    def named(self, given: str, option: str) -> str:
        fits = find(given, self._columns)
        if len(fits) != 1:
            flag = "--" + option.replace("_", "-")
            problem = "has several columns like" if fits else "has no column"
            raise self._unsettled(f"{problem} {quoted(given)}, which {flag} names.", option)
        return fits[0]

    def operation(self, taken: Sequence[str], is_session_per_row: bool) -> Sequence[str]:
        """One column or, where each row is a session spread over columns, one for each step."""
        if found := self.usual("operation", taken):
            return found
        for column in self._columns:
            # A lone number under `sequence` or `steps` is a position or a count.
            is_list = plain(column) in LISTS and not self._holds_numbers(column)
            if is_list or (plain(column).endswith("name") and plain(column).removesuffix("name") in LISTS):
                return (column,)
        step = NUMBERED if is_session_per_row else STEP
        if len(steps := [column for column in self._columns if re.fullmatch(step, plain(column))]) > 1:
            return steps
        if self._columns and all(map(str.isdecimal, self._columns)):
            raise self._headless()
        raise self._unsettled(
            "has no column with a usual name for the operation. Name it with --operation, "
            "or use --format lines if each line is a session.",
            "operation",
        )

    def usual(self, role: str, taken: Sequence[str]) -> tuple[str, ...]:
        free = [column for column in self._columns if plain(column) not in map(plain, taken)]
        fits = best_fits(USUAL_NAMES[role], free)
        if fits and not any(map(self._first_value, fits)):  # An empty column yields to a filled one.
            fits = best_fits(USUAL_NAMES[role], list(filter(self._first_value, free))) or fits[:1]
        fits = list(filter(self._first_value, fits)) or fits
        fits += [column for column in free if fits and re.fullmatch(rf"{re.escape(fits[0])} \(\d+\)", column)]
        if len(fits) > 1:
            problem = (
                f"has several columns that could be the {role}: {listed(fits)}. Choose one with --{role}."
            )
            raise self._unsettled(problem, role)
        return tuple(fits)

    def date_beside(self, time: tuple[str, ...]) -> str | None:
        if not (time and time[0] in self._sample and re.match(CLOCK, self._first_value(time[0]))):
            return None
        return next(iter(best_fits([DATES], self._columns)), None)

    def vendor_layout(self, format: str | None) -> Layout | None:
        if format in VENDORS and not self._is_from(VENDORS[format]):
            needed = ", ".join(mark.replace("|", " or ") for mark in VENDORS[format].marks)
            raise self._unsettled(
                f"is not an export from {VENDORS[format].title}, which has {needed}.", "format"
            )
        for key, vendor in VENDORS.items():
            if key == format or (format not in VENDORS and self._is_from(vendor)):
                return self._as_spelled_here(replace(vendor.layout, vendor=key))
        return None

    def _is_from(self, vendor: Vendor) -> bool:
        if not all(any(find(name, self._columns) for name in mark.split("|")) for mark in vendor.marks):
            return False
        rows = vendor.marking_values
        return rows is None or self._first_value(self._spelled(rows.column)).lower() in rows.values

    def _as_spelled_here(self, layout: Layout) -> Layout:
        def spelled(names: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(map(self._spelled, names))

        def rows(of: Rows) -> Rows:
            return Rows(self._spelled(of.column), of.values)

        # A session's column has several spellings, and the first is the one shown to the user.
        sessions = sorted(layout.session, key=lambda name: not find(name, self._columns))
        layout = replace(layout, session=tuple(sessions))
        roles = ("operation", "session", "user", "time", "tie_breakers", "duplicate_key", "attributes")
        return replace(
            layout,
            **{role: spelled(getattr(layout, role)) for role in roles},  # type: ignore[arg-type]
            naming=layout.naming and Naming(rows(layout.naming.rows), spelled(layout.naming.columns)),
            left_out=layout.left_out and rows(layout.left_out),
        )

    def _spelled(self, name: str) -> str:
        """A vendor's field that the sample lacks keeps its name, since later rows may hold it."""
        return next(iter(find(name, self._columns)), name)

    def _holds_numbers(self, column: str) -> bool:
        return not as_text(self._sample[column]).drop_nulls().cast(pl.Float64, strict=False).has_nulls()

    def _first_value(self, column: str) -> str:
        return next(iter(as_text(self._sample[column].drop_nulls().head(20)).drop_nulls()), "")

    def _headless(self) -> UnsettledError:
        row = ", ".join(f"{name} is {quoted(self._first_value(name))}" for name in self._columns[:12])
        return UnsettledError(
            f"{self._name} has no header, so its columns go by number: {row}. One has to be the operation, "
            "so split lines of free text into columns first. Name it with --operation.",
            "operation",
        )

    def _unsettled(self, problem: str, option: str) -> UnsettledError:
        return UnsettledError(
            f"{self._name} {problem} Its columns: {listed(self._columns) or 'none'}.", option
        )


def _attributes(sample: Sample, layout: Layout) -> tuple[str, ...]:
    """The other columns that could group sessions: not lists, times, or values unique to each row."""
    kinds: dict[str, int] = {}
    for name, values in sample.items():
        is_unnamed = layout.vendor == "snowplow" and name.isdecimal()
        if (
            name in layout.role_columns
            or is_unnamed
            or is_selector(name)
            or len(name) > limits.MAX_NAME_LENGTH
        ):
            continue
        if values.dtype.is_nested() or values.dtype == pl.Datetime:
            continue
        text = as_text(values).drop_nulls()
        count = text.n_unique()
        is_time_or_json = count and _TIME_OR_JSON.match(text[0])
        is_unique = len(text) >= 500 and count > 0.95 * len(text)
        if not (is_time_or_json or is_unique) and (count or not layout.vendor):
            kinds[name] = count
    ranked = sorted(
        kinds,
        key=lambda name: (name not in layout.attributes, kinds[name] < 2, -sample[name].count(), kinds[name]),
    )
    chosen = set(ranked[: limits.MAX_ATTRIBUTES])
    return tuple(name for name in kinds if name in chosen)
