"""How Spark hands a log's files to the executors, in pieces that the usual reader can open.

Spark parses no text: it passes on small files whole and large ones by their lines, so that one set of rules
decides what a row means.
"""

import io
import pickle
import re
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, Protocol, TypeVar
from urllib.parse import unquote

import numpy as np
import polars as pl
from pyspark import RDD, SparkContext, TaskContext
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from taskmine.errors import InputError, LimitError
from taskmine.reading import ReadingOptions
from taskmine.reading.batches import FRAME
from taskmine.reading.files import Part
from taskmine.reading.formats import open_table
from taskmine.reading.json_records import is_one_list
from taskmine.reading.table import LINE
from taskmine.reading.text import encoding_of
from taskmine.spark.listing import File, Hadoop
from taskmine.spark.session import session_on
from taskmine.spark.shuffling import gathered

Item = TypeVar("Item")

LOCAL = "file:"
SMALL_FILE_BYTES = 32 * 2**20
LARGEST_WHOLE_FILE = 2**31 - 1  # A Java array's limit.
_TASKS_PER_CORE, _BYTES_PER_TASK = 5, 128 * 2**20
_ROWS_PER_FRAME = 500_000
_ROWS_FOR_LAYOUT = 20_000
_PATH, _START = "__path", "__start"


class Piece(NamedTuple):
    file: int  # The first three sort as the log does.
    start: int
    number: int
    content: Path | pl.DataFrame
    name: str  # Of the file.
    is_split: bool = False  # Whether its lines are only some of the file's.


class Source(Protocol):
    def head(self, scratch: Path) -> list[Piece]:
        """The first rows, or the first files if they are passed on whole."""

    def mapped(self, work: Callable[[Iterable[Piece]], Iterator[Item]]) -> "RDD[Item]":
        """What the work gives for each of Spark's partitions."""


class _LocalFiles(NamedTuple):
    """Files that every node has on its own disk, so that Python needs no help to open them."""

    context: SparkContext
    pieces: list[Piece]
    sizes: list[int]

    def head(self, scratch: Path) -> list[Piece]:
        return self.pieces

    def mapped(self, work: Callable[[Iterable[Piece]], Iterator[Item]]) -> "RDD[Item]":
        share = min(sum(self.sizes) / (_TASKS_PER_CORE * self.context.defaultParallelism), _BYTES_PER_TASK)
        tasks = ((np.cumsum(self.sizes) - np.divide(self.sizes, 2)) // share).tolist()
        shares = groupby(zip(tasks, self.pieces, strict=True), lambda pair: pair[0])
        groups = [[piece for _, piece in own] for _, own in shares]
        return self.context.parallelize(groups, len(groups)).flatMap(work)


class _Rows(NamedTuple):
    """What Spark's own readers fetch."""

    rows: DataFrame
    pieces: Callable[[Iterable[Any], Path], Iterator[Piece]]  # From Arrow batches and a scratch folder.

    def head(self, scratch: Path) -> list[Piece]:
        opening = self.rows.where(sql.col(_START) == 0) if _START in self.rows.columns else self.rows
        return list(self.pieces(opening.limit(_ROWS_FOR_LAYOUT).toArrow().to_batches(), scratch))

    def mapped(self, work: Callable[[Iterable[Piece]], Iterator[Item]]) -> "RDD[Item]":
        pieces_of = self.pieces

        def pickled(batches: Iterable[Any]) -> Iterator[Any]:
            import pyarrow as pa

            with TemporaryDirectory() as scratch:
                for item in work(_removed_once_read(pieces_of(batches, Path(scratch)))):
                    yield pa.record_batch({"item": [pickle.dumps(item)]})

        return self.rows.mapInArrow(pickled, "item binary").rdd.map(lambda row: pickle.loads(row.item))


def _removed_once_read(pieces: Iterable[Piece]) -> Iterator[Piece]:
    for piece in pieces:
        yield piece
        if isinstance(piece.content, Path):
            piece.content.unlink()


class _Known(NamedTuple):
    number: int
    name: str
    preamble: bytes | None  # What stands above the first row, if Spark may split the file.


def of_frame(frame: DataFrame) -> Source:
    def pieces(batches: Iterable[Any], scratch: Path) -> Iterator[Piece]:
        task = TaskContext.get()
        for number, rows in enumerate(gathered(map(pl.DataFrame, batches), _ROWS_PER_FRAME)):
            yield Piece(0, task.partitionId() if task else 0, number, rows, FRAME)

    return _Rows(frame, pieces)


def of_files(context: SparkContext, files: Sequence[File], options: ReadingOptions) -> list[Source]:
    hadoop = Hadoop(context)
    ways: defaultdict[str, dict[File, _Known]] = defaultdict(dict)
    for number, file in enumerate(files):
        way, preamble = _way_in(file, hadoop, options)
        if way != "local" and re.match(r"[_.]", file.path.rpartition("/")[2]):
            raise InputError(f"Spark skips files whose names start with '_' or '.'. Rename {file.name}.")
        ways[way][file] = _Known(number, file.name, preamble)
    return [_source(context, way, known) for way, known in ways.items()]


def _way_in(file: File, hadoop: Hadoop, options: ReadingOptions) -> tuple[str, bytes | None]:
    whole = "local" if file.path.startswith(LOCAL) else "whole"
    if file.size <= SMALL_FILE_BYTES:
        return whole, None
    head = hadoop.head(file)
    if head.startswith(b"PAR1"):
        return "parquet", None
    if file.path.endswith((".gz", ".zst")):  # Spark unpacks these as a stream, and never splits them.
        return "local" if whole == "local" else "lines", None
    if (preamble := preamble_of(file.name, head, options)) is not None:
        return "lines", preamble
    if whole != "local" and file.size > LARGEST_WHOLE_FILE:
        raise LimitError(
            f"{file.name} cannot be split, and is past the limit of 2 GB for such a file. "
            "Save it as Parquet, CSV or JSON lines."
        )
    return whole, None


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
        if table.format == "json" and is_one_list(name, head.removeprefix(BOM_UTF8)):
            return None
        rows = next(table.batches)
    except (InputError, StopIteration):
        return None
    # A row that spans lines leaves a gap in the line numbers.
    if rows.is_empty() or (rows[LINE].diff() != 1).any():
        return None
    return b"".join(line + b"\n" for line in head.split(b"\n")[: rows[LINE][0] - 1])


def _source(context: SparkContext, way: str, files: dict[File, _Known]) -> Source:
    if way == "local":
        pieces = [
            Piece(each.number, 0, 0, Path(file.path.removeprefix(LOCAL)), each.name)
            for file, each in files.items()
        ]
        return _LocalFiles(context, pieces, [file.size for file in files])
    session = session_on(context)
    paths, known = [file.glob for file in files], {_plain(file.path): each for file, each in files.items()}
    place = sql.col("_metadata.file_path").alias(_PATH), sql.col("_metadata.file_block_start").alias(_START)
    if way == "whole":
        rows = session.read.format("binaryFile").load(paths).select("content", *place)
        return _Rows(rows, partial(_whole_files, known))
    if way == "lines":
        lines = session.read.text(paths, lineSep="\n").select(sql.col("value").cast("binary"), *place)
        return _Rows(lines, partial(_runs_of_lines, known))
    table = session.read.option("mergeSchema", "true").parquet(*paths)
    return _Rows(table.select("*", *place), partial(_frames, known))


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
