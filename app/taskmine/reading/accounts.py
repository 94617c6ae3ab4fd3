"""Keeps account of the rows that are rejected, and of what the dates say about day or month first."""

from collections import Counter

import polars as pl

from taskmine.errors import InputError
from taskmine.reading import events as reasons
from taskmine.reading import limits
from taskmine.reading.layout import Layout
from taskmine.reading.rows import Extract
from taskmine.reading.table import FILE, LINE, OPENS, TEXT, UnsettledError, as_text, own_columns, quoted

REJECTIONS = pl.Schema({"file": pl.String(), "line": pl.Int64(), "reason": pl.String(), "text": pl.String()})
_TEXT_KEPT = 1_000
_ROLE_BEHIND = {
    reasons.NO_OPERATION: "operation",
    reasons.NO_SESSION: "session",
    reasons.NO_USER: "user",
    reasons.NO_TIME: "time",
    reasons.BAD_TIME: "time",
}


class Rejections:
    def __init__(self) -> None:
        self._reasons: Counter[str] = Counter()
        self._kept = [REJECTIONS.to_frame()]

    def __len__(self) -> int:
        return self._reasons.total()

    def add(self, rows: pl.DataFrame, faults: pl.Series, file_names: list[str]) -> None:
        room = limits.MAX_REJECTIONS_KEPT - len(self)
        self._reasons.update(dict(faults.value_counts().rows()))
        if room <= 0:
            return
        rows = rows.head(room)
        text = rows[TEXT] if TEXT in rows else pl.Series([None] * rows.height, dtype=pl.String)
        if text.has_nulls() and (cells := [as_text(column).fill_null("") for column in own_columns(rows)]):
            text = text.fill_null(pl.select(pl.concat_str(cells, separator=",")).to_series())
        text = text.str.head(_TEXT_KEPT).str.replace_all("\0", "", literal=True)
        files = [file_names[file] for file in rows[FILE]]
        # Through a list, since a slice of a column would keep its whole batch in memory.
        self._kept.append(
            pl.DataFrame([files, rows[LINE], faults.head(room), text.to_list()], REJECTIONS, orient="col")
        )

    def merge(self, other: "Rejections") -> None:
        self._kept.append(other.table().head(max(0, limits.MAX_REJECTIONS_KEPT - len(self))))
        self._reasons += other._reasons

    def table(self) -> pl.DataFrame:
        return pl.concat(self._kept)

    def refuse_if_most(self, rows_read: int, layout: Layout) -> None:
        if 2 * len(self) <= rows_read:
            return
        reason = self._reasons.most_common(1)[0][0]
        message = f"{len(self):,} of {rows_read:,} rows were rejected, mostly for: {reason}."
        for file, line, _, text in self.table().filter(reason=reason).head(1).rows():
            message += f" The first is in {file}, line {line:,}: {quoted(text, 120)}."
        if role := _ROLE_BEHIND.get(reason):
            without = f", or do without it with --{role} none" if role != "operation" else ""
            column = quoted(layout.roles.get(role))
            advice = f" The {role} was read from {column}. Name another column with --{role}{without}."
            raise UnsettledError(message + advice, role)
        raise InputError(message)


class DateOrder:
    """One date past the 12th, in any file, settles whether days or months come first."""

    def __init__(self) -> None:
        self._examples: dict[str, str] = {}

    def add(
        self, events: pl.DataFrame, rows: pl.DataFrame, written: pl.Series, file_names: list[str]
    ) -> None:
        day_first, month_first = events["day_first"], events["month_first"]
        tests = {
            "day": day_first.is_not_null() & month_first.is_null(),
            "month": month_first.is_not_null() & day_first.is_null(),
            "either": day_first != month_first,
        }
        for kind, test in tests.items():
            for row in test.arg_true().head(1):
                where = f"{file_names[rows[FILE][row]]}, line {rows[LINE][row]:,}"
                self._examples.setdefault(kind, f"{quoted(written[row])} ({where})")

    def merge(self, other: "DateOrder") -> None:
        self._examples = other._examples | self._examples

    @property
    def is_open(self) -> bool:
        return self._examples.keys() == {"either"}

    def is_month_first(self) -> bool:
        seen = self._examples
        if self.is_open:
            problem = f"Dates such as {seen['either']} could have the day or the month first."
        elif "day" in seen and "month" in seen:
            problem = f"The dates disagree: {seen['day']} has the day first, and {seen['month']} the month."
        else:
            return "month" in seen
        raise UnsettledError(f"{problem} Choose with --day-first or --month-first.", "day_first")


class Accounts:
    """What became of the rows. The accounts of a log's pieces can be merged."""

    def __init__(self, file_names: list[str]) -> None:
        self.read = self.left_out = self._traces = 0
        self.rejections = Rejections()
        self.date_order = DateOrder()
        self.layouts: list[Layout] = []
        self._file_names = file_names

    def sift(self, extract: Extract, layout: Layout) -> tuple[pl.DataFrame, dict[str, pl.Series]]:
        """Account for a batch, and give the events that are kept, with their attributes."""
        rows, events = extract.rows, extract.events
        self.read += rows.height
        if layout not in self.layouts:
            self.layouts.append(layout)
        is_rejected = events["fault"].is_not_null() & ~events["is_left_out"]
        if is_rejected.any():
            self.rejections.add(
                rows.filter(is_rejected), events["fault"].filter(is_rejected), self._file_names
            )
        self.left_out += int(events["is_left_out"].sum())
        if (
            layout.time
            and extract.times is not None
            and not events["day_first"].equals(events["month_first"])
        ):
            self.date_order.add(events, rows, extract.times, self._file_names)
        events = events.with_columns(rows[FILE])
        if layout.has_own_sessions:
            events = events.with_columns(trace=rows[OPENS].cum_sum() + self._traces)
            self._traces += int(rows[OPENS].sum())
        is_kept = ~(is_rejected | events["is_left_out"])
        attributes = {name: values.filter(is_kept) for name, values in extract.attributes.items()}
        return events.filter(is_kept), attributes

    def merge(self, other: "Accounts") -> None:
        self.read += other.read
        self.left_out += other.left_out
        self.rejections.merge(other.rejections)
        self.date_order.merge(other.date_order)
        self.layouts += [layout for layout in other.layouts if layout not in self.layouts]
