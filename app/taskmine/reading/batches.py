"""A source as one stream of batches, read a step ahead on another thread."""

from collections.abc import Generator, Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import polars as pl

from taskmine.reading.binary_tables import is_frame, read_frame
from taskmine.reading.files import Unpacker, list_files
from taskmine.reading.formats import open_table
from taskmine.reading.options import ReadingOptions
from taskmine.reading.table import FILE, Table, own_columns

FRAME = "The frame"  # What messages call one.
# Rows are joined up to this size, since each batch has a fixed cost. The first, which a preview waits for,
# is smaller.
_ENOUGH_ROWS = 300_000
_ENOUGH_BYTES = 32 * 2**20
_FIRST_SHARE = 1 / 15


class Batch(NamedTuple):
    name: str  # Of the file that its first row comes from.
    format: str
    kind: Hashable  # Batches of one kind have the same columns, and share a layout.
    rows: pl.DataFrame


class Batches:
    def __init__(self, source: object, options: ReadingOptions) -> None:
        self._source, self._options = source, options
        self._unpacker = None if is_frame(source) else Unpacker(list_files(source))
        self.file_names: list[str] = []

    @property
    def fraction(self) -> float:
        return self._unpacker.fraction if self._unpacker else 0.0

    def __iter__(self) -> Generator[Batch, None, None]:
        pending: list[Batch] = []
        rows = size = 0
        share = _FIRST_SHARE
        for batch in self._per_file():
            if pending and batch.kind != pending[0].kind:
                yield _joined(pending)
                pending, rows, size = [], 0, 0
            pending.append(batch)
            rows, size = rows + batch.rows.height, size + _size_of(batch.rows)
            if rows >= share * _ENOUGH_ROWS or size >= _ENOUGH_BYTES:
                yield _joined(pending)
                pending, rows, size, share = [], 0, 0, 1
        if pending:
            yield _joined(pending)

    def ahead(self) -> Generator[Batch, None, None]:
        """Unpacking and parsing release the interpreter, so they overlap with the work on the last batch."""
        batches = iter(self)
        try:
            with ThreadPoolExecutor(1) as pool:
                coming = pool.submit(next, batches, None)
                while (batch := coming.result()) is not None:
                    coming = pool.submit(next, batches, None)
                    yield batch
        finally:
            batches.close()

    def _tables(self) -> Iterator[tuple[str, Table]]:
        if self._unpacker is None:
            yield FRAME, Table("frame", read_frame(self._source))
            return
        for part in self._unpacker:
            yield part.name, open_table(part, self._options)

    def _per_file(self) -> Iterator[Batch]:
        for name, table in self._tables():
            file = pl.lit(len(self.file_names), pl.UInt32).alias(FILE)
            self.file_names.append(name)
            kind = None
            for rows in table.batches:
                if self._unpacker:
                    self._unpacker.note_progress()
                if rows.height:
                    kind = kind or (table.format, *((each.name, each.dtype) for each in own_columns(rows)))
                    yield Batch(name, table.format, kind, rows.with_columns(file))


def _size_of(rows: pl.DataFrame) -> int:
    return int(rows.estimated_size()) + 16 * rows.height * rows.width  # polars leaves out each cell's own 16.


def _joined(batches: list[Batch]) -> Batch:
    return batches[0]._replace(rows=pl.concat([batch.rows for batch in batches], how="diagonal"))
