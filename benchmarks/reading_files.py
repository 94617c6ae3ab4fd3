"""One synthetic log, written in every format that is read."""

import gzip
import shutil
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import polars as pl

from taskmine.reading.files import zstd
from taskmine.reading.vendors import SNOWPLOW_TSV_COLUMNS

EVENTS_PER_PIECE = 500_000
EXCEL_ROWS = 1_000_000
ISO = "%Y-%m-%dT%H:%M:%S%.3fZ"

session, user, time, event, plan = map(pl.col, ("session", "user", "time", "event", "plan"))


def pieces(events: int, by_time: bool = True) -> Iterator[pl.DataFrame]:
    """Sessions of about 40 events, and 1,500 operations. By time, they interleave as a server logs them."""
    rng = np.random.default_rng(4)
    for first in range(0, events, EVENTS_PER_PIECE):
        size = min(EVENTS_PER_PIECE, events - first)
        number = np.sort(rng.integers(first // 40, (first + size) // 40, size))
        seconds = 1_768_262_400 + number * 10 + rng.integers(0, 900, size)
        piece = pl.DataFrame(
            {
                "n": number,
                "us": seconds * 10**6 + rng.integers(0, 1000, size) * 1000,
                "code": rng.zipf(1.2, size) % 1500,
            }
        )
        yield (
            piece.with_row_index("row", first)
            .sort("us" if by_time else ["n", "us"])
            .select(
                session=pl.format("s{}", "n"),
                user=pl.format("u{}", pl.col("n") % (events // 400 + 1)),
                time=pl.col("us").cast(pl.Datetime("us")),
                event=pl.format("Tool{}", "code"),
                plan=pl.when(pl.col("n") % 3 == 0).then(pl.lit("pro")).otherwise(pl.lit("free")),
                id=pl.format("00000000-0000-4000-8000-{}", pl.col("row").cast(pl.String).str.zfill(12)),
            )
        )


def text_file(
    write: Callable[[pl.DataFrame], str], head: str = "", tail: str = "", by_time: bool = True
) -> Callable[[Path, int], None]:
    def save(path: Path, events: int) -> None:
        with path.open("w") as file:
            file.write(head)
            file.writelines(map(write, pieces(events, by_time)))
            file.write(tail)

    return save


def csv_with(spelling: str, **dialect: object) -> Callable[[Path, int], None]:
    return text_file(
        lambda piece: piece.drop("id").write_csv(include_header=False, datetime_format=spelling, **dialect),
        head="session,user,time,event,plan\n",
    )


def packed(opener: Callable[[Path], object]) -> Callable[[Path, int], None]:
    def save(path: Path, events: int) -> None:
        plain = path.with_name("plain")
        csv_with(ISO)(plain, events)
        with plain.open("rb") as source, opener(path) as target:
            if isinstance(target, zipfile.ZipFile):
                target.write(plain, "log.csv")
            else:
                shutil.copyfileobj(source, target)
        plain.unlink()

    return save


def json_lines(**fields: pl.Expr) -> Callable[[Path, int], None]:
    return text_file(lambda piece: piece.select(**fields).write_ndjson())


def per_session(line: pl.Expr) -> Callable[[pl.DataFrame], str]:
    def write(piece: pl.DataFrame) -> str:
        return "".join(piece.group_by("session", maintain_order=True).agg(text=line)["text"])

    return write


def snowplow(piece: pl.DataFrame) -> str:
    filled = {"event": pl.lit("struct"), "event_id": "id", "domain_userid": user, "se_action": event}
    filled |= {"domain_sessionid": session, "derived_tstamp": time, "platform": plan}
    columns = {name: filled.get(name, pl.lit(None, pl.String)) for name in SNOWPLOW_TSV_COLUMNS}
    return piece.select(**columns).write_csv(
        include_header=False, separator="\t", datetime_format="%F %T%.3f"
    )


_STAMP = time.dt.strftime(ISO)
_NUMBER = session.str.slice(1).cast(pl.Int64)
_XES_EVENT = '<event><string key="concept:name" value="{}"/><date key="time:timestamp" value="{}"/></event>\n'
_XES_TRACE = '<trace><string key="concept:name" value="{}"/>\n{}</trace>\n'

WRITERS: dict[str, Callable[[Path, int], None]] = {
    "CSV": csv_with(ISO),
    "CSV, all quoted": csv_with(ISO, quote_style="always"),
    "CSV, times with offsets": csv_with("%Y-%m-%dT%H:%M:%S%.3f+02:00"),
    "CSV, US dates": csv_with("%m/%d/%Y %I:%M:%S %p"),
    "CSV, gzip": packed(lambda path: gzip.open(path, "wb", 1)),  # noqa: SIM115
    "CSV, zstd": packed(lambda path: zstd.open(path, "wb")),
    "CSV, zip": packed(lambda path: zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1)),
    "Parquet": lambda path, events: pl.concat(pieces(events)).drop("id").write_parquet(path),
    "Excel": lambda path, events: pl.concat(pieces(events)).drop("id").write_excel(path),
    "JSON lines": json_lines(session=session, user=user, time=_STAMP, event=event, context=pl.struct(plan)),
    "JSON array": text_file(
        lambda piece: piece.drop("id").with_columns(_STAMP).write_json()[1:-1] + ",", head="[", tail="]"
    ),
    "XES": text_file(
        per_session(pl.format(_XES_TRACE, session.first(), pl.format(_XES_EVENT, event, _STAMP).str.join())),
        head="<log>\n",
        tail="</log>",
        by_time=False,
    ),
    "SPMF": text_file(per_session(event.str.slice(4).str.join(" -1 ") + " -1 -2\n"), by_time=False),
    "Session per line": text_file(per_session(event.str.join(" ") + "\n"), by_time=False),
    "Amplitude": json_lines(
        amplitude_id=user,
        session_id=_NUMBER,
        event_type=event,
        event_time=time.dt.strftime("%F %T%.6f"),
        uuid=pl.col("id"),
    ),
    "Mixpanel": json_lines(
        event=event,
        properties=pl.struct(pl.col("id").alias("$insert_id"), time=time.dt.epoch("s"), distinct_id=user),
    ),
    "Segment": json_lines(
        type=pl.lit("track"), messageId=pl.col("id"), anonymousId=user, timestamp=_STAMP, event=event
    ),
    "PostHog": json_lines(
        uuid=pl.col("id"),
        event=event,
        distinct_id=user,
        timestamp=_STAMP,
        properties=pl.struct(session.alias("$session_id"), plan).struct.json_encode(),
    ),
    "GA4": json_lines(
        event_name=event,
        user_pseudo_id=user,
        event_timestamp=time.dt.epoch("us").cast(pl.String),
        event_params=pl.concat_list(
            pl.struct(key=pl.lit("ga_session_id"), value=pl.struct(int_value=_NUMBER))
        ),
    ),
    "Snowplow": text_file(snowplow),
}
