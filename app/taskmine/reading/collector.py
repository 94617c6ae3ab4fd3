"""Gathers the events of every batch as compact arrays, and at the end builds the log from them."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import PurePath

import numpy as np
import polars as pl

from taskmine.errors import LimitError
from taskmine.log import Log
from taskmine.reading import limits
from taskmine.reading.accounts import Accounts
from taskmine.reading.coder import Coder, Codes, categorised
from taskmine.reading.layout import Layout
from taskmine.reading.options import ReadingOptions
from taskmine.reading.rows import Extract
from taskmine.reading.sessions import (
    Events,
    Indexes,
    Order,
    arrange,
    first_occurrences,
    known_values,
    newest_first,
    picked,
)
from taskmine.reading.table import FILE, as_text, quoted

_NO_TIME = np.iinfo(np.int64).min


class _Numbers:
    """A column of numbers that most logs lack, or hold only zeros in. It takes no room until it is used."""

    def __init__(self) -> None:
        self._column: np.ndarray | None = None

    def add(self, first_row: int, values: np.ndarray) -> None:
        if values.any():
            self._column = np.zeros(0, values.dtype) if self._column is None else self._column
            self._column.resize(first_row + len(values), refcheck=False)  # Grows in place, with zeros.
            self._column[first_row:] = values

    def finish(self, rows: int) -> np.ndarray | None:
        column, self._column = self._column, None
        if column is not None:
            column.resize(rows, refcheck=False)
        return column


class Collector(Accounts):
    def __init__(self, options: ReadingOptions, file_names: list[str]) -> None:
        super().__init__(file_names)
        self.duplicates = self._size = 0
        self._options = options
        self._roles = {role: Coder() for role in ("operation", "session", "user")}
        self._attributes: dict[str, Coder | None] = {}
        self._numbers: defaultdict[str, _Numbers] = defaultdict(_Numbers)
        self._file_starts: dict[int, int] = {}

    def add(self, extract: Extract, layout: Layout) -> None:
        if self.read + extract.rows.height > limits.MAX_ROWS:
            raise LimitError(f"The log has more than the limit of {limits.MAX_ROWS:,} rows.")
        self.keep(*self.sift(extract, layout), layout)

    def keep(self, events: pl.DataFrame, attributes: dict[str, pl.Series], layout: Layout) -> None:
        """Add events that were sifted, here or elsewhere."""
        self._add_events(events, layout)
        self._add_attributes(attributes, events.height)
        self._size += events.height

    def _add_events(self, events: pl.DataFrame, layout: Layout) -> None:
        for file, start, _ in files_in(events):
            self._file_starts.setdefault(file, self._size + start)
        for role, coder in self._roles.items():
            coder.add(events[role])
        has_rules = self._options.rename or self._options.drop
        check_operations(
            self._roles["operation"].distinct,
            layout,
            limits.MAX_NAMES_BEFORE_CLEANING if has_rules else limits.MAX_OPERATIONS,
        )
        if layout.time:
            time, other = (
                events[name].fill_null(_NO_TIME).to_numpy() for name in ("day_first", "month_first")
            )
            self._numbers["time"].add(self._size, time)
            # Zero for all but the dates that could be read either way.
            self._numbers["month_first"].add(self._size, other ^ time)
        for name in events.columns:
            if name in ("nanoseconds", "key", "trace") or name.startswith("tie_"):
                self._numbers[name].add(self._size, events[name].fill_null(0).to_numpy())

    def _add_attributes(self, attributes: dict[str, pl.Series], rows: int) -> None:
        for name in attributes:
            if name not in self._attributes and len(self._attributes) < limits.MAX_ATTRIBUTES:
                self._attributes[name] = Coder(self._size)
        for name, coder in self._attributes.items():
            if coder and name in attributes:
                coder.add(as_attribute(attributes[name]))
                if coder.distinct > limits.MAX_ATTRIBUTE_VALUES:
                    self._attributes[name] = None
            elif coder:
                coder.skip(rows)

    def __len__(self) -> int:
        return self._size

    def build(self, is_month_first: bool, may_reverse: bool = True) -> Log:
        numbers = {name: column.finish(self._size) for name, column in sorted(self._numbers.items())}
        time = self._times(numbers.pop("time", None), numbers.pop("month_first", None), is_month_first)
        keys, trace = numbers.pop("key", None), numbers.pop("trace", None)
        kept: Indexes | slice = slice(None) if keys is None else np.flatnonzero(first_occurrences(keys))
        del keys
        session, session_ids = self._roles["session"].finish()
        user, users = self._users()
        stream = (
            session if trace is None else np.where(trace > 0, trace + np.uint32(len(session_ids)), session)
        )
        is_in_order = all(layout.is_in_order for layout in self.layouts)
        backwards = np.empty((0, 2), np.int64)
        if may_reverse and time is not None and not is_in_order:
            backwards = newest_first(
                list(pairwise([*self._file_starts.values(), self._size])), stream, user, time
            )
        events = Events(
            stream[kept],
            user[kept],
            None if time is None else time[kept],
            [column[kept] for column in numbers.values() if column is not None],
            backwards if isinstance(kept, slice) else np.searchsorted(kept, backwards),
        )
        order, offsets = arrange(
            events,
            self._options.gap_microseconds,
            is_per_user=all(
                layout.is_session_per_user and not layout.has_own_sessions for layout in self.layouts
            ),
            is_in_order=is_in_order,
        )
        del events, numbers, stream
        order = order if isinstance(kept, slice) else kept[order]
        self.duplicates, self.first_rows = self._size - int(offsets[-1]), picked(order, offsets[:-1])
        owners = users[known_values(user[order], offsets, last=True)]
        operations, codes = _in_name_order(*self._roles["operation"].finish(), order)
        return Log(
            operations=operations,
            events=codes,
            offsets=offsets,
            session_ids=_ids(session[self.first_rows], session_ids, owners),
            users=owners.alias("") if owners.count() else None,
            times=None if time is None else _filled(time[order], offsets),
            attributes=self._session_attributes(order, offsets),
        )

    def _times(
        self, time: np.ndarray | None, change: np.ndarray | None, is_month_first: bool
    ) -> np.ndarray | None:
        if not any(layout.time for layout in self.layouts):
            return None
        time = np.zeros(self._size, np.int64) if time is None else time
        return time ^ change if is_month_first and change is not None else time

    def _users(self) -> tuple[Codes, pl.Series]:
        """With neither sessions nor users in the columns, each file is one user's stream."""
        layout = self.layouts[0]
        if layout.has_identity or len(self._file_starts) == 1:
            return self._roles["user"].finish()
        names = [self._file_names[file] for file in self._file_starts]
        lengths = np.diff([*self._file_starts.values(), self._size])
        codes = np.repeat(np.arange(1, len(names) + 1, dtype=np.uint32), lengths)
        return codes, pl.Series([None, *files_as_users(names)])

    def _session_attributes(self, order: Order, offsets: Indexes) -> pl.DataFrame:
        columns = {}
        for name, coder in self._attributes.items():
            if coder and coder.distinct:
                codes, values = coder.finish()
                firsts = codes[self.first_rows]
                columns[name] = values[firsts if firsts.all() else known_values(codes[order], offsets)]
        return pl.DataFrame(columns)


def files_in(events: pl.DataFrame) -> Iterator[tuple[int, int, int]]:
    """The number of each file, where its rows start, and how many they are."""
    start = 0
    for length, file in events[FILE].rle().struct.unnest().rows():
        yield file, start, length
        start += length


def as_attribute(values: pl.Series) -> pl.Series:
    return categorised(values, lambda text: as_text(text).str.head(limits.MAX_NAME_LENGTH))


def files_as_users(names: list[str]) -> list[str]:
    short = [PurePath(name).name for name in names]
    return short if len(set(short)) == len(short) else names


def check_operations(count: int, layout: Layout, limit: int | None = None) -> None:
    limit = limit or limits.MAX_OPERATIONS
    if count > limit:
        raise LimitError(
            f"The column {quoted(layout.roles['operation'])} gives more than the limit of {limit:,} distinct "
            "operations. If it holds ids, name another column with --operation. If the names hold ids, merge "
            "them with --rename, as in '/item/*=/item'."
        )


def _in_name_order(codes: Codes, names: pl.Series, order: Order) -> tuple[tuple[str, ...], np.ndarray]:
    codes = codes[order]
    is_used = np.zeros(len(names), np.bool_)
    is_used[codes] = True
    used = names.to_frame("name").with_row_index().filter(is_used).sort("name")
    new_codes = np.zeros(len(names), np.int32)
    new_codes[used["index"].to_numpy()] = np.arange(used.height)
    return tuple(used["name"]), new_codes[codes]


def _ids(codes: Codes, names: pl.Series, users: pl.Series) -> pl.Series:
    """An id that users share becomes `user/id`. A session with none is numbered per user: `user-3`."""
    given = names[codes]
    ids = pl.DataFrame({"id": given, "user": users})
    if users.count() and (is_shared := pl.Series((np.bincount(codes)[codes] > 1) & (codes > 0))).any():
        with_user = pl.concat_str("user", "id", separator="/", ignore_nulls=True)
        ids = ids.with_columns(id=pl.when(is_shared).then(with_user).otherwise("id"))
    if given.has_nulls():
        number = pl.col("id").is_null().cum_sum().over("user")
        ids = ids.with_columns(
            pl.coalesce("id", pl.concat_str("user", number, separator="-", ignore_nulls=True))
        )
    return ids["id"].alias("")


def _filled(times: np.ndarray, offsets: Indexes) -> np.ndarray | None:
    """Where order does not rest on times, some may be missing. Each takes its neighbour's."""
    is_missing = times == _NO_TIME
    if not is_missing.any():
        return times
    if is_missing.all():
        return None
    session = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
    time = pl.when(~pl.col("is_missing")).then("time").forward_fill().backward_fill().over("session")
    frame = pl.DataFrame({"time": times, "is_missing": is_missing, "session": session})
    return frame.select(time.forward_fill().backward_fill()).to_series().to_numpy()
