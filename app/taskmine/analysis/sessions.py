"""Facts about each session of a log, as arrays. Each says plainly when the log cannot give it."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl
from numpy.typing import NDArray

from taskmine.analysis.anatomy import marks
from taskmine.analysis.segments import listing
from taskmine.errors import InputError
from taskmine.log import Log, offsets_of

_USER_CODES: WeakKeyDictionary[Log, NDArray[np.int64]] = WeakKeyDictionary()


def attribute(log: Log, name: str) -> pl.Series:
    """An attribute's value in each session. Case, or a prefix like `properties.`, matters only in a tie."""
    columns = log.attributes.columns
    matches = [name] if name in columns else _alike(name, columns)
    if len(matches) != 1:
        raise InputError(f"The log has no attribute {name!r}. Its attributes: {listing(columns)}.")
    return log.attributes[matches[0]]


def _alike(name: str, columns: list[str]) -> list[str]:
    same = [known for known in columns if known.lower() == name.lower()]
    return same or [known for known in columns if re.split("[.:]", known.lower())[-1] == name.lower()]


def has_users(log: Log) -> bool:
    return log.users is not None and log.users.null_count() < len(log)


def users(log: Log) -> pl.Series:
    if log.users is None or not has_users(log):
        raise InputError("This needs to know each session's user, and the log names none.")
    return log.users


def user_codes(log: Log) -> NDArray[np.int64]:
    """Number the users from 0, in order of name. A session with no known user counts as a user of its own."""
    if log not in _USER_CODES:
        _USER_CODES[log] = _numbered_users(log) if has_users(log) else np.arange(len(log))
    return _USER_CODES[log]


def _numbered_users(log: Log) -> NDArray[np.int64]:
    names = pl.Enum(users(log).unique().drop_nulls().sort())
    codes = users(log).cast(names).to_physical().cast(pl.Int64).fill_null(-1).to_numpy(writable=True)
    unknown = codes < 0
    codes[unknown] = codes.max() + 1 + np.arange(unknown.sum())
    return codes


def start_days(log: Log) -> NDArray[np.datetime64]:
    if log.times is None:
        raise InputError("This needs the events' times, and the log has none.")
    return log.times[log.offsets[:-1]].astype("datetime64[us]").astype("datetime64[D]")


def nth_of_user(log: Log) -> NDArray[np.int64]:
    """Each session's place among its user's, from 1, by time or else by position. 0 with no user."""
    known, codes = users(log).is_not_null().to_numpy(), user_codes(log)
    by_time = (
        np.arange(len(log)) if log.times is None else np.argsort(log.times[log.offsets[:-1]], kind="stable")
    )
    order = in_order_of(codes, by_time)
    nth = np.empty(len(log), dtype=np.int64)
    nth[order] = np.arange(1, len(log) + 1) - offsets_of(np.bincount(codes))[codes[order]]
    return np.where(known, nth, 0)


def in_order_of(codes: NDArray[np.int64], rows: NDArray[np.int64]) -> NDArray[np.int64]:
    """The rows, sorted stably by their codes. Sorting packed pairs is several times as fast as `argsort`."""
    return rows.take(np.sort(codes[rows] << 32 | np.arange(len(rows))) & 0xFFFFFFFF)


def holding(log: Log, operations: Sequence[str]) -> NDArray[np.bool_]:
    """Mark the sessions that hold any of the operations."""
    return np.logical_or.reduceat(marked_events(log, operations), log.offsets[:-1])


def marked_events(log: Log, operations: Sequence[str]) -> NDArray[np.bool_]:
    for name in operations:
        if name not in log.code_of:
            close = get_close_matches(name, log.operations, n=1)
            raise InputError(f"The log has no operation {name!r}." + (f" Try {close[0]!r}." if close else ""))
    return marks(log, operations)[log.events]
