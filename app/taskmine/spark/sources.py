"""How Spark hands a log's files to the executors, in pieces that the usual reader can open.

Spark parses no text: it passes on small files whole and large ones by their lines, so that one set of rules
decides what a row means.
"""

import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np
import polars as pl
import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql

from taskmine.errors import InputError, LimitError
from taskmine.reading import ReadingOptions
from taskmine.reading.files import Part
from taskmine.reading.formats import open_table
from taskmine.reading.table import LINE
from taskmine.reading.text import encoding_of
from taskmine.spark.listing import File, Hadoop

FRAME = "The frame"
SMALL_FILE_BYTES = 32 * 2**20
LARGEST_WHOLE_FILE = 2**31 - 1  # A Java array's limit.
_ROWS_PER_FRAME = 500_000
_PATH, _START = "__path", "__start"


class Piece(NamedTuple):
    file: int  # The first three sort as the log does.
    start: int
    number: int
    content: Path | pl.DataFrame
    name: str  # Of the file.
    is_split: bool = False  # Whether its lines are only some of the file's.


class Source(NamedTuple):
    rows: DataFrame
    pieces: Callable[[Iterable[pa.RecordBatch], Path], Iterator[Piece]]  # Also takes a scratch folder.

    def head(self, rows: int) -> list[pa.RecordBatch]:
        """The first rows, or the first files if they are passed on whole."""
        opening = self.rows.where(sql.col(_START) == 0) if _START in self.rows.columns else self.rows
        return list(opening.limit(rows).toArrow().to_batches())


class _Known(NamedTuple):
    number: int
    name: str
    preamble: bytes | None  # What stands above the first row, if Spark may split the file.


def of_frame(frame: DataFrame) -> Source:
    def pieces(batches: Iterable[pa.RecordBatch], scratch: Path) -> Iterator[Piece]:
        task = TaskContext.get()
        for number, rows in enumerate(gathered(map(pl.DataFrame, batches), _ROWS_PER_FRAME)):
            yield Piece(0, task.partitionId() if task else 0, number, rows, FRAME)

    return Source(frame, pieces)


def of_files(session: SparkSession, files: Sequence[File], options: ReadingOptions) -> list[Source]:
    hadoop = Hadoop(session)
    ways: defaultdict[str, dict[File, _Known]] = defaultdict(dict)
    for number, file in enumerate(files):
        if re.match(r"[_.]", file.path.rpartition("/")[2]):
            raise InputError(f"Spark skips files whose names start with '_' or '.'. Rename {file.name}.")
        way, preamble = ("whole", None) if file.size <= SMALL_FILE_BYTES else _way_in(file, hadoop, options)
        ways[way][file] = _Known(number, file.name, preamble)
    return [_source(session, way, known) for way, known in ways.items()]


def _way_in(file: File, hadoop: Hadoop, options: ReadingOptions) -> tuple[str, bytes | None]:
    head = hadoop.head(file)
    if head.startswith(b"PAR1"):
        return "parquet", None
    if file.path.endswith((".gz", ".zst")):  # Spark unpacks these as a stream, and never splits them.
        return "lines", None
    if (preamble := preamble_of(file.name, head, options)) is not None:
        return "lines", preamble
    if file.size > LARGEST_WHOLE_FILE:
        raise LimitError(
            f"{file.name} cannot be split, and is past the limit of 2 GB for such a file. "
            "Save it as Parquet, CSV or JSON lines."
        )
    return "whole", None


def preamble_of(name: str, head: bytes, options: ReadingOptions) -> bytes | None:
    """The titles and header of a file that has a row on each line. None for any other file."""
    head = head[: head.rfind(b"\n") + 1]
    part = Part(name, io.BytesIO(head), head, is_on_disk=False)
    if "\n".encode(encoding_of(part, options.encoding).removesuffix("-sig")) != b"\n":
        return None
    try:
        table = open_table(part, options)
        if table.format not in ("csv", "json"):
            return None
        rows = next(table.batches)
    except (InputError, StopIteration):
        return None
    # A row that spans lines leaves a gap in the line numbers.
    if rows.is_empty() or (rows[LINE].diff() != 1).any():
        return None
    return b"".join(line + b"\n" for line in head.split(b"\n")[: rows[LINE][0] - 1])


def _source(session: SparkSession, way: str, files: dict[File, _Known]) -> Source:
    paths, known = [file.glob for file in files], {_plain(file.path): each for file, each in files.items()}
    place = sql.col("_metadata.file_path").alias(_PATH), sql.col("_metadata.file_block_start").alias(_START)
    if way == "whole":
        rows = session.read.format("binaryFile").load(paths).select("content", *place)
        return Source(rows, partial(_whole_files, known))
    if way == "lines":
        lines = session.read.text(paths, lineSep="\n").select(sql.col("value").cast("binary"), *place)
        return Source(lines, partial(_runs_of_lines, known))
    table = session.read.option("mergeSchema", "true").parquet(*paths)
    return Source(table.select("*", *place), partial(_frames, known))


def _whole_files(known: dict[str, _Known], batches: Iterable[Any], scratch: Path) -> Iterator[Piece]:
    for (file, _), rows in _by_split(known, batches):
        path = scratch / str(file.number)
        path.write_bytes(next(rows)["content"][0])
        yield Piece(file.number, 0, 0, path, file.name)


def _runs_of_lines(known: dict[str, _Known], batches: Iterable[Any], scratch: Path) -> Iterator[Piece]:
    for (file, start), frames in _by_split(known, batches):
        path = scratch / f"{file.number}-{start}"
        with path.open("wb") as text:
            text.write(file.preamble if start and file.preamble else b"")
            for frame in frames:
                text.write(b"\n".join(frame["value"].to_list()) + b"\n")
        yield Piece(file.number, start, 0, path, file.name, is_split=file.preamble is not None)


def _frames(known: dict[str, _Known], batches: Iterable[Any], scratch: Path) -> Iterator[Piece]:
    for (file, start), frames in _by_split(known, batches):
        for number, frame in enumerate(gathered(frames, _ROWS_PER_FRAME)):
            yield Piece(file.number, start, number, frame, file.name)


def gathered(frames: Iterable[pl.DataFrame], rows: int) -> Iterator[pl.DataFrame]:
    """Frames joined up to about this many rows, since each has a fixed cost."""
    pending: list[pl.DataFrame] = []
    height = 0
    for frame in frames:
        pending.append(frame)
        if (height := height + frame.height) >= rows:
            yield pl.concat(pending, how="diagonal", rechunk=True)
            pending, height = [], 0
    if height:
        yield pl.concat(pending, how="diagonal", rechunk=True)


def _by_split(
    known: dict[str, _Known], batches: Iterable[Any]
) -> Iterator[tuple[tuple[_Known, int], Iterator[pl.DataFrame]]]:
    """A Spark partition may hold splits of several files, one after another."""

    def runs() -> Iterator[tuple[tuple[_Known, int], pl.DataFrame]]:
        for frame in map(pl.DataFrame, batches):
            places = frame.select(pl.struct(_PATH, _START).rle()).to_series().struct.unnest()
            firsts = np.cumsum(places["len"]) - places["len"].to_numpy()
            for first, (length, place) in zip(firsts.tolist(), places.rows(), strict=True):
                file = known[_plain(unquote(place[_PATH]))]
                yield (file, place[_START]), frame.slice(first, length).drop(_PATH, _START)

    for split, run in groupby(runs(), key=lambda run: run[0]):
        yield split, (frame for _, frame in run)


def _plain(path: str) -> str:
    """Hadoop writes both file:/a and file:///a."""
    return re.sub(r":/+", ":/", path, count=1)
