"""Files to sessions."""

import gzip
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from taskmine.errors import InputError
from taskmine.log import Log
from taskmine.progress import Progress
from taskmine.reading.options import ReadingOptions
from taskmine.reading.report import Reading, RowCounts

USUAL = {
    "operation": ("operation", "event", "event_name", "action", "activity"),
    "session": ("session", "session_id", "case_id"),
    "user": ("user", "user_id"),
    "time": ("time", "timestamp", "ts"),
}


def _frame(name: str, path: Path) -> pl.DataFrame:
    try:
        data = gzip.decompress(path.read_bytes()) if name.endswith(".gz") else path.read_bytes()
        return pl.read_ndjson(data) if data[:1] == b"{" else pl.read_csv(data, infer_schema=False)
    except (OSError, EOFError, pl.exceptions.PolarsError) as error:
        raise InputError(f"{name} cannot be read.") from error


def read_source(source: Any, options: ReadingOptions, progress: Progress) -> Reading:
    if isinstance(source, pl.DataFrame):
        frame = source
    else:
        if not isinstance(source, Mapping):
            paths = map(Path, [source] if isinstance(source, str | Path) else source)
            source = {
                str(p): p for path in paths for p in (sorted(path.iterdir()) if path.is_dir() else [path])
            }
        frame = pl.concat([_frame(name, Path(path)) for name, path in source.items()])
    given = {"operation": next(iter(options.operation), None), "session": options.session}
    given |= {"user": options.user, "time": options.time}
    found = {r: given[r] or next((c for c in frame.columns if c.lower() in USUAL[r]), None) for r in USUAL}
    columns = {role: name for role, name in found.items() if name in frame.columns and name}
    if "operation" not in columns:
        raise InputError(f"Name the operation column with --operation. Columns: {', '.join(frame.columns)}.")
    others = [name for name in frame.columns if name not in columns.values()]
    frame = frame.select(*others, **{role: pl.col(name).cast(pl.String) for role, name in columns.items()})
    read, frame = frame.height, frame.with_row_index("_row")
    if "time" in columns:
        frame = frame.with_columns(
            pl.col("time").str.to_datetime(time_unit="us", strict=False).dt.epoch("us")
        )
    frame = frame.drop_nulls([role for role in ("operation", "time") if role in columns])
    key = "session" if "session" in columns else "user"
    frame = frame.sort(
        [pl.col("_row").min().over(key), *{"time"} & set(columns)], maintain_order=True
    )
    new = pl.col(key).ne_missing(pl.col(key).shift())
    if key == "user" and "time" in columns:
        new |= pl.col("time").diff() > options.gap_microseconds
    starts = frame.select(new.arg_true()).to_series()
    names, first = frame["operation"].unique().sort(), frame[starts]
    log = Log(
        operations=tuple(names),
        events=frame["operation"].cast(pl.Enum(names)).to_physical().to_numpy().astype(np.int32),
        offsets=np.append(starts.to_numpy(), frame.height).astype(np.int64),
        session_ids=first[key],
        users=first["user"] if "user" in columns else None,
        times=frame["time"].to_numpy() if "time" in columns else None,
        attributes=first.select(pl.col(others).cast(pl.String)),
    )
    log = options.apply(log)
    rows = RowCounts(read, len(log.events), 0, frame.height - len(log.events), read - frame.height)
    rejections = pl.DataFrame(
        schema={"file": pl.String, "line": pl.Int64, "reason": pl.String, "text": pl.String}
    )
    return Reading(log, rows, rejections, "csv", columns)
