"""The first pass: executors read their pieces by the usual rules, and keep the events as packed chunks."""

import pickle
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, TypeAlias

import polars as pl
import pyarrow as pa
from pyspark import RDD

from taskmine.errors import InputError, TaskmineError
from taskmine.reading import ReadingOptions, limits
from taskmine.reading.accounts import Accounts
from taskmine.reading.batches import Batches
from taskmine.reading.delimited import BAD_QUOTE
from taskmine.reading.layout import Layout
from taskmine.reading.pipeline import reader_for
from taskmine.reading.rows import RowReader
from taskmine.reading.table import FILE, as_text
from taskmine.spark.shuffling import hashes_of, pack
from taskmine.spark.sources import Piece, Source, gathered

Readers: TypeAlias = dict[Hashable, RowReader]
PieceKey: TypeAlias = tuple[int, int, int]
FileKey: TypeAlias = tuple[int, int]  # A file, and which of its members if it is an archive.

ATTRIBUTE = "@"  # Before an attribute's name, among the columns of events.
_ROWS_PER_CHUNK = 500_000
_ROWS_FOR_LAYOUT = 20_000


class Chunk(NamedTuple):
    """Consecutive events of one file. Its column `stream` is a hash of what holds a session together."""

    piece: PieceKey
    file: FileKey
    first: int  # Among the events of its piece.
    events: bytes


@dataclass
class Receipt:
    """All that the driver learns from some pieces."""

    accounts: Accounts = field(default_factory=lambda: Accounts([]))
    rows: dict[PieceKey, int] = field(default_factory=dict)
    files: dict[FileKey, str] = field(default_factory=dict)  # Those that have events.
    errors: dict[PieceKey, TaskmineError] = field(default_factory=dict)  # Raised, Spark would try again.

    def merged(self, other: "Receipt") -> "Receipt":
        self.accounts.merge(other.accounts)
        self.rows |= other.rows
        self.files |= other.files
        self.errors = dict(sorted((self.errors | other.errors).items())[:1])
        return self


def first_readers(source: Source, options: ReadingOptions) -> Readers:
    """The layout that the first rows suggest, chosen once so that every piece is read alike."""
    with TemporaryDirectory() as scratch:
        head = source.head(_ROWS_FOR_LAYOUT)
        pieces = sorted(source.pieces(head, Path(scratch)), key=lambda piece: piece[:3])
        files = {piece.name: piece.content for piece in pieces if isinstance(piece.content, Path)}
        for content in [files] if files else [piece.content for piece in pieces]:
            for batch in Batches(content, options):
                return {batch.kind: reader_for(batch, None, options)}
    return {}


def sift(source: Source, readers: Readers, options: ReadingOptions) -> "RDD[Chunk | Receipt]":
    pieces_of = source.pieces

    def sift_partition(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        with TemporaryDirectory() as scratch:
            for piece in pieces_of(batches, Path(scratch)):
                for item in sift_piece(piece, readers, options):
                    yield pa.record_batch({"item": [pickle.dumps(item)]})
                if isinstance(piece.content, Path):
                    piece.content.unlink()

    return source.rows.mapInArrow(sift_partition, "item binary").rdd.map(lambda row: pickle.loads(row.item))


def sift_piece(piece: Piece, readers: Readers, options: ReadingOptions) -> Iterator[Chunk | Receipt]:
    key, shown = (
        piece[:3],
        piece.name + f" (from byte {piece.start:,})" * bool(piece.is_split and piece.start),
    )
    content = {shown: piece.content} if isinstance(piece.content, Path) else piece.content
    receipt, first = Receipt(), 0
    try:
        batches = Batches(content, options)
        receipt.accounts = Accounts(batches.file_names if isinstance(content, dict) else [shown])
        for frame in gathered(_events(batches, receipt.accounts, readers, options), _ROWS_PER_CHUNK):
            for (member,), events in frame.partition_by(FILE, as_dict=True, include_key=False).items():
                is_member = isinstance(content, dict) and not piece.is_split
                name = receipt.files[piece.file, member] = (
                    batches.file_names[member] if is_member else piece.name
                )
                events = events.with_columns(stream=_streams(events, name, key))
                yield Chunk(key, (piece.file, member), first, pack(events))
                first += events.height
        if piece.is_split:
            _refuse_open_quotes(piece, receipt.accounts)
    except TaskmineError as error:
        receipt.errors[key] = error
    receipt.rows[key] = receipt.accounts.read
    yield receipt


def has_identity(layout: Layout) -> bool:
    """If not, each file is one user's stream."""
    return bool(layout.session or layout.user or layout.has_own_sessions)


def _events(
    batches: Batches, accounts: Accounts, readers: Readers, options: ReadingOptions
) -> Iterator[pl.DataFrame]:
    readers = dict(readers)  # What one piece adds must not depend on which others share its executor.
    for batch in batches:
        if batch.kind not in readers:
            readers[batch.kind] = reader_for(batch, next(iter(readers.values()), None), options)
        reader = readers[batch.kind]
        events, attributes = accounts.sift(reader.extract(batch.rows), reader.layout)
        texts = [
            as_text(values).str.head(limits.MAX_NAME_LENGTH).alias(ATTRIBUTE + name)
            for name, values in attributes.items()
        ]
        events = events.drop("fault", "is_left_out").hstack(texts)
        if reader.layout.time:
            # Null, which costs nothing to keep, for all but the dates that could be read either way.
            change = pl.col("month_first").ne_missing(pl.col("day_first"))
            events = events.with_columns(month_first=pl.when(change).then("month_first"))
        yield events


def _streams(events: pl.DataFrame, file_name: str, piece: PieceKey) -> pl.Series:
    if "trace" in events:
        return pl.Series(hashes_of(f"{piece} " + events["trace"].cast(pl.String)))
    if not events["session"].has_nulls():
        return pl.Series(hashes_of(events["session"]))
    # The seed keeps user 7 apart from session 7.
    users = pl.Series(hashes_of(events["user"].fill_null(file_name), seed=1))
    return users.zip_with(events["session"].is_null(), pl.Series(hashes_of(events["session"])))


def _refuse_open_quotes(piece: Piece, accounts: Accounts) -> None:
    """A quoted line break that Spark has cut in two leaves an open quote among a piece's last rows."""
    lines = accounts.rejections.table().filter(reason=BAD_QUOTE)["line"]
    if (lines > accounts.read - 100).any():
        raise InputError(
            f"{piece.name} has a quoted cell with a line break just where Spark splits the file. "
            "Compress it with gzip, which is never split, or save it as Parquet."
        )
