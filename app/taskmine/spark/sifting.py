"""The first pass: executors read their pieces by the usual rules, and address the events to partitions."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, TypeAlias

import polars as pl

from taskmine.errors import InputError, TaskmineError
from taskmine.reading import ReadingOptions
from taskmine.reading.accounts import Accounts
from taskmine.reading.batches import Batches
from taskmine.reading.coder import per_value
from taskmine.reading.collector import as_attribute, files_in
from taskmine.reading.delimited import BAD_QUOTE
from taskmine.reading.pipeline import reader_for
from taskmine.reading.rows import RowReader
from taskmine.reading.table import FILE
from taskmine.spark.chunks import ATTRIBUTE, Chunk, FileKey, Part, PieceKey, Stretch, parts_of, streams_of
from taskmine.spark.executors import freeze_libraries
from taskmine.spark.shuffling import ROWS_PER_PARTITION
from taskmine.spark.sources import Piece, Source

Readers: TypeAlias = dict[Hashable, RowReader]

_ROWS_PER_PART = 50_000  # Enough to outweigh what each costs.


@dataclass
class Receipt:
    """All that the driver learns from some pieces."""

    accounts: Accounts = field(default_factory=lambda: Accounts([]))
    rows: dict[PieceKey, int] = field(default_factory=dict)
    files: dict[FileKey, str] = field(default_factory=dict)  # Those that have events.
    stretches: list[Stretch] = field(default_factory=list)
    errors: dict[PieceKey, TaskmineError] = field(default_factory=dict)  # Raised, Spark would try again.

    def merged(self, other: "Receipt") -> "Receipt":
        self.accounts.merge(other.accounts)
        self.rows |= other.rows
        self.files |= other.files
        self.stretches += other.stretches
        self.errors = dict(sorted((self.errors | other.errors).items())[:1])
        return self


def first_readers(source: Source, options: ReadingOptions) -> Readers:
    """The layout that the first rows suggest, chosen once so that every piece is read alike."""
    with TemporaryDirectory() as scratch:
        pieces = sorted(source.head(Path(scratch)), key=lambda piece: piece[:3])
        files = {piece.name: piece.content for piece in pieces if isinstance(piece.content, Path)}
        for content in [files] if files else [piece.content for piece in pieces]:
            for batch in Batches(content, options):
                return {batch.kind: reader_for(batch, None, options)}
    return {}


class Sifter(NamedTuple):
    readers: Readers
    options: ReadingOptions
    partitions: int  # For events. Receipts go to one more.

    def sift(self, pieces: Iterable[Piece]) -> Iterator[tuple[int, Part | Receipt]]:
        freeze_libraries()
        receipt, pending, rows = Receipt(), [], 0
        enough = min(self.partitions * _ROWS_PER_PART, ROWS_PER_PARTITION)
        for piece in pieces:
            for chunk, events in self._chunks(piece, receipt):
                pending.append((chunk, events))
                if (rows := rows + events.height) >= enough:
                    yield from parts_of(pending, self.partitions)
                    pending, rows = [], 0
        yield from parts_of(pending, self.partitions)
        yield self.partitions, receipt

    def _chunks(self, piece: Piece, total: Receipt) -> Iterator[tuple[Chunk, pl.DataFrame]]:
        key = piece[:3]
        shown = piece.name + f" (from byte {piece.start:,})" * bool(piece.is_split and piece.start)
        content = {shown: piece.content} if isinstance(piece.content, Path) else piece.content
        receipt, first = Receipt(), 0
        try:
            batches = Batches(content, self.options)
            receipt.accounts = Accounts(batches.file_names if isinstance(content, dict) else [shown])
            for member, events in self._events(batches, receipt.accounts):
                is_member = isinstance(content, dict) and not piece.is_split
                name = batches.file_names[member] if is_member else piece.name
                chunk = Chunk(key, (piece.file, member), first, events.height)
                events = events.with_columns(stream=streams_of(events, name, key))
                receipt.files[chunk.file] = name
                receipt.stretches += [Stretch.of(chunk, events)] if "day_first" in events else []
                first += events.height
                yield chunk, events
            if piece.is_split:
                _refuse_open_quotes(piece, receipt.accounts)
        except TaskmineError as error:
            receipt.errors[key] = error
        receipt.rows[key] = receipt.accounts.read
        total.merged(receipt)

    def _events(self, batches: Batches, accounts: Accounts) -> Iterator[tuple[int, pl.DataFrame]]:
        """Each batch's events, apart for each file of an archive."""
        readers = dict(self.readers)  # What one piece adds must not depend on which share its executor.
        for batch in batches:
            if batch.kind not in readers:
                readers[batch.kind] = reader_for(batch, next(iter(readers.values()), None), self.options)
            reader = readers[batch.kind]
            events, attributes = accounts.sift(reader.extract(batch.rows), reader.layout)
            texts = [as_attribute(values).alias(ATTRIBUTE + name) for name, values in attributes.items()]
            events = pl.DataFrame(map(_in_common_categories, [*events.drop("fault", "is_left_out"), *texts]))
            for member, start, length in files_in(events):
                yield member, events.slice(start, length).drop(FILE)


def _in_common_categories(column: pl.Series) -> pl.Series:
    """So that batches can be joined."""
    if not isinstance(column.dtype, pl.Categorical):
        return column
    return per_value(column, lambda text: text.cast(pl.Categorical))


def _refuse_open_quotes(piece: Piece, accounts: Accounts) -> None:
    """A quoted line break that Spark has cut in two leaves an open quote among a piece's last rows."""
    lines = accounts.rejections.table().filter(reason=BAD_QUOTE)["line"]
    if (lines > accounts.read - 100).any():
        raise InputError(
            f"{piece.name} has a quoted cell with a line break just where Spark splits the file. "
            "Compress it with gzip, which is never split, or save it as Parquet."
        )
