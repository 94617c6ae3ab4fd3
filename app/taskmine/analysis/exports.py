"""The log rewritten with its tasks, as tables to take elsewhere."""

from collections.abc import Iterator, Sequence
from itertools import chain
from tempfile import TemporaryFile
from typing import Literal

import numpy as np
import polars as pl
from polars.io.plugins import register_io_source

from taskmine.analysis.sequences import steps
from taskmine.analysis.usage import Usage, positions_in
from taskmine.spreadsheet import csv_chunks

Table = Literal["events", "sessions"]
Format = Literal["csv", "parquet"]

CELLS_PER_PIECE = 5_000_000


def export(usage: Usage, names: Sequence[str], table: Table, format: Format) -> Iterator[bytes]:
    """The file's bytes. It is made piece by piece, and is never in memory whole."""
    pieces = labelled_events(usage, names) if table == "events" else sessions_by_task(usage, names)
    if format == "csv":
        for index, piece in enumerate(pieces):
            yield from map(str.encode, csv_chunks(piece, header=index == 0))
        return
    first = next(pieces)
    with TemporaryFile() as file:
        register_io_source(lambda *_: chain([first], pieces), schema=first.schema).sink_parquet(file)
        file.seek(0)
        while block := file.read(2**20):
            yield block


def labelled_events(usage: Usage, names: Sequence[str]) -> Iterator[pl.DataFrame]:
    """A row for each event. Those inside an occurrence have its task and its number, counted over the log."""
    operations, labels = (
        pl.Series(usage.log.operations),
        pl.Series([None, *_distinct(names, ())], dtype=pl.String),
    )
    size, earlier = CELLS_PER_PIECE // (usage.log.attributes.width + 6), 0
    for _, piece in usage.pieces():
        log, (task, start, stop) = piece.log, piece.occurrences
        occurrence = np.zeros(len(log.events), dtype=np.uint32)  # From 1 in this piece.
        occurrence[positions_in(start, stop)] = np.repeat(np.arange(1, len(task) + 1), stop - start)
        session = np.repeat(np.arange(len(log), dtype=np.uint32), log.lengths)
        identities, labelled = _identities(piece), labels.gather(np.append(0, task + 1))
        for first in range(0, len(log.events), size):
            rows = slice(first, first + size)
            times = {} if log.times is None else {"time": _times(log.times[rows])}
            own = {
                **times,
                "operation": operations.gather(log.events[rows]),
                "task": labelled.gather(occurrence[rows]),
                "occurrence": pl.Series(occurrence[rows]).replace(0, None) + earlier,
            }
            yield _with_attributes(identities[session[rows]].with_columns(**own), piece, session[rows])
        earlier += len(task)


def sessions_by_task(usage: Usage, names: Sequence[str]) -> Iterator[pl.DataFrame]:
    """A row for each session: its tasks in order, and a column of counts for each task."""
    labels = pl.Series(_distinct(names, ()), dtype=pl.String)
    width = len(names) + usage.log.attributes.width + 5
    for _, piece in usage.pieces(CELLS_PER_PIECE // width):
        log = piece.log
        folded = steps(piece)
        named = pl.DataFrame({"session": folded.session, "task": labels.gather(folded.task)}).set_sorted(
            "session"
        )
        sequences = named.group_by("session").agg(pl.col("task").str.join(" → "))
        rewritten = pl.repeat(None, len(log), dtype=pl.String, eager=True)
        rewritten.scatter(sequences["session"], sequences["task"])
        times = {} if log.times is None else {"start": _times(log.times[log.offsets[:-1]])}
        facts = _identities(piece).with_columns(**times, events=log.lengths, tasks=rewritten)
        facts = _with_attributes(facts, piece, np.arange(len(log)))
        counts = piece.counts.astype(np.int32).toarray(order="F")
        yield facts.hstack(list(map(pl.Series, _distinct(names, facts.columns), counts.T)))


def _identities(usage: Usage) -> pl.DataFrame:
    log = usage.log
    return pl.DataFrame({"session": log.session_ids, **({} if log.users is None else {"user": log.users})})


def _with_attributes(table: pl.DataFrame, usage: Usage, session: np.ndarray) -> pl.DataFrame:
    attributes = usage.log.attributes
    names = _distinct(attributes.columns, table.columns)
    return table.hstack(
        [column.gather(session).alias(name) for column, name in zip(attributes, names, strict=True)]
    )


def _times(microseconds: np.ndarray) -> pl.Series:
    return pl.Series(microseconds).cast(pl.Datetime("us", "UTC"))


def _distinct(names: Sequence[str], taken: Sequence[str]) -> list[str]:
    """The names, numbered where they would clash."""
    used, distinct = set(taken), []
    for name in names:
        candidate, number = name, 1
        while candidate in used:
            number += 1
            candidate = f"{name} ({number})"
        used.add(candidate)
        distinct.append(candidate)
    return distinct
