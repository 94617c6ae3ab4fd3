"""`taskmine sessions`"""

import json
import sys
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from taskmine.cli.app import AsCsv, AsJson, Logs, command
from taskmine.cli.reading import read_log
from taskmine.cli.terminal import print_table, say
from taskmine.errors import InputError
from taskmine.reading import ReadingOptions

if TYPE_CHECKING:
    from taskmine.log import Log
    from taskmine.reading.report import Reading

_SESSIONS_SHOWN = 20
_OPERATIONS_SHOWN = 12
_REJECTIONS_IN_JSON = 1_000

Rejected = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Write the rejected rows to this new CSV file.")
]


@command
def sessions(
    logs: Logs,
    reading: ReadingOptions,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    rejected: Rejected = None,
) -> None:
    """Show how a log is read. --json and --csv give every session."""
    result = read_log(logs, reading)
    if rejected:
        _write_rejections(result, rejected)
    if as_json:
        _print_json(result)
    elif as_csv:
        _print_csv(result.log)
    else:
        _print_openings(result.log)


def _write_rejections(result: "Reading", path: Path) -> None:
    from taskmine.spreadsheet import to_csv

    try:
        with path.open("x", encoding="utf-8", newline="") as file:  # Never over a file: it could be the log.
            file.write(to_csv(result.rejections))
    except OSError as error:
        raise InputError(f"--rejected: {path} cannot be written: {error.strerror}.") from error


def _print_json(result: "Reading") -> None:
    """A session at a time, with each name encoded once."""
    log = result.log
    about = {
        "rows": asdict(result.rows),
        "format": result.format,
        "columns": result.columns,
        "hints": [asdict(hint) for hint in result.hints],
        "rejections": result.rejections.head(_REJECTIONS_IN_JSON).to_dicts(),
    }
    names = [json.dumps(name) for name in log.operations]
    opening = json.dumps(about).removesuffix("}") + ', "sessions": ['
    for session_id, (start, stop) in zip(log.session_ids, pairwise(log.offsets.tolist()), strict=True):
        operations = ", ".join(map(names.__getitem__, log.events[start:stop].tolist()))
        sys.stdout.write(f'{opening}{{"id": {json.dumps(session_id)}, "operations": [{operations}]}}')
        opening = ", "
    print("]}")


def _print_csv(log: "Log") -> None:
    """A row for each event, in the order that mining sees."""
    import numpy as np
    import polars as pl

    from taskmine.spreadsheet import csv_chunks

    session = np.repeat(np.arange(len(log), dtype=np.uint32), log.lengths)
    columns = {"session": log.session_ids[session], "operation": pl.Series(log.operations)[log.events]}
    if log.users is not None:
        columns["user"] = log.users[session]
    if log.times is not None:
        columns["time"] = pl.Series(log.times).cast(pl.Datetime("us", "UTC"))
    for chunk in csv_chunks(pl.DataFrame(columns)):
        sys.stdout.buffer.write(chunk.encode())


def _print_openings(log: "Log") -> None:
    rows = []
    for index in range(min(len(log), _SESSIONS_SHOWN)):
        names = log.session(index)
        more = ", …" if len(names) > _OPERATIONS_SHOWN else ""
        rows.append((log.session_ids[index], f"{len(names):,}", ", ".join(names[:_OPERATIONS_SHOWN]) + more))
    print_table(("Session", "Events", "Operations"), rows)
    if len(log) > _SESSIONS_SHOWN:
        say(f"These are the first {_SESSIONS_SHOWN}. --json and --csv give every session.")
