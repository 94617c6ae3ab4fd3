"""Facts about each session of a log, as arrays. Each says plainly when the log cannot give it."""

from collections.abc import Sequence
from difflib import get_close_matches

import numpy as np
import polars as pl
from numpy.typing import NDArray

from taskmine.analysis.segments import listing
from taskmine.errors import InputError
from taskmine.log import Log


def attribute(log: Log, name: str) -> pl.Series:
    """An attribute's value in each session. Letter case matters only between two names that need it."""
    columns = log.attributes.columns
    matches = [name] if name in columns else [known for known in columns if known.lower() == name.lower()]
    if len(matches) != 1:
        raise InputError(f"The log has no attribute {name!r}. Its attributes: {listing(columns)}.")
    return log.attributes[matches[0]]


def has_users(log: Log) -> bool:
    return log.users is not None and log.users.null_count() < len(log)


def users(log: Log) -> pl.Series:
    if log.users is None or not has_users(log):
        raise InputError("This needs to know each session's user, and the log names none.")
    return log.users


def user_codes(log: Log) -> NDArray[np.int64]:
    """Number the users from 0, in order of name. A session with no known user counts as a user of its own."""
    if not has_users(log):
        return np.arange(len(log))
    codes = users(log).rank("dense").fill_null(0).to_numpy().astype(np.int64) - 1
    unknown = codes < 0
    codes[unknown] = codes.max() + 1 + np.arange(unknown.sum())
    return codes


def start_days(log: Log) -> NDArray[np.datetime64]:
    if log.times is None:
        raise InputError("This needs the events' times, and the log has none.")
    return log.times[log.offsets[:-1]].astype("datetime64[us]").astype("datetime64[D]")


def nth_of_user(log: Log) -> NDArray[np.int64]:
    """Each session's place among its user's, from 1, by time or else by position. 0 with no user."""
    starts = np.arange(len(log)) if log.times is None else log.times[log.offsets[:-1]]
    frame = pl.DataFrame({"user": users(log), "start": starts})
    nth = pl.col("start").rank("ordinal").over("user") * pl.col("user").is_not_null()
    return frame.select(nth).to_series().to_numpy().astype(np.int64)


def holding(log: Log, operations: Sequence[str]) -> NDArray[np.bool_]:
    """Mark the sessions that hold any of the operations."""
    return np.logical_or.reduceat(marked_events(log, operations), log.offsets[:-1])


def marked_events(log: Log, operations: Sequence[str]) -> NDArray[np.bool_]:
    wanted = np.zeros(len(log.operations), dtype=np.bool_)
    for name in operations:
        if name not in log.code_of:
            close = get_close_matches(name, log.operations, n=1)
            raise InputError(f"The log has no operation {name!r}." + (f" Try {close[0]!r}." if close else ""))
        wanted[log.code_of[name]] = True
    return wanted[log.events]
