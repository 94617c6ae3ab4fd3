"""Sessions posted as JSON become an upload like any other, so that one set of rules reads them."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from taskmine.datasets.import_schemas import NewSession
from taskmine.errors import InputError, LimitError
from taskmine.reading import ReadingOptions, limits
from taskmine.reading.options import NO_COLUMN
from taskmine.reading.table import distinct_names, quoted

LARGEST_BODY = 50_000_000

_ROLES = ("session", "user", "time", "operation")


def write_sessions(posted: Sequence[list[str] | NewSession], path: Path) -> ReadingOptions:
    """Write a row for each event, and return the options that read them back."""
    sessions = [each for each in posted if isinstance(each, NewSession)]
    timed = sum(session.times is not None for session in sessions)
    if 0 < timed < len(posted):
        raise InputError("Give `times` for every session, or for none.")
    names = list(dict.fromkeys(name for session in sessions for name in session.attributes))
    if len(names) > limits.MAX_ATTRIBUTES:
        raise LimitError(f"The sessions have more than the limit of {limits.MAX_ATTRIBUTES} attributes.")
    rows = [_row(number, each, names) for number, each in enumerate(posted, 1)]
    for (session_id, _), count in Counter(row[:2] for row in rows).most_common(1):
        if count > 1:
            raise InputError(f"{count:,} sessions have the id {quoted(session_id)}.")
    lists = {"time": pl.List(pl.Datetime("us", "UTC")), "operation": pl.List(pl.String)}
    schema = dict.fromkeys(distinct_names([*_ROLES, *names]), pl.String()) | lists
    table = pl.DataFrame(rows, schema, orient="row")
    (table.explode("time", "operation") if timed else table.drop("time").explode("operation")).write_parquet(
        path
    )
    return ReadingOptions(
        operation=("operation",),
        session="session",
        user="user",
        time="time" if timed else NO_COLUMN,
        lifecycle="all",
    )


def _row(number: int, session: list[str] | NewSession, names: list[str]) -> tuple[object, ...]:
    if isinstance(session, list):
        return (str(number), None, None, session, *[None] * len(names))
    values = (session.user, *map(session.attributes.get, names))
    user, *attributes = (
        None if value is None else str(value).lower() if isinstance(value, bool) else str(value)
        for value in values
    )
    return (
        str(number if session.id is None else session.id),
        user,
        session.times,
        session.operations,
        *attributes,
    )
