"""Tables that need no parsing of text: Parquet files, and pandas or polars frames."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from taskmine.errors import InputError, LimitError
from taskmine.reading import limits
from taskmine.reading.files import Part
from taskmine.reading.table import distinct_names, numbered

_CELLS_PER_BATCH = 1_000_000


def read_parquet(part: Part) -> Iterator[pl.DataFrame]:
    with part.seekable() as file:
        try:
            table = pl.scan_parquet(file)
            if table.select(pl.len()).collect().item() > limits.MAX_ROWS:
                raise LimitError(f"{part.name} has more than the limit of {limits.MAX_ROWS:,} rows.")
            size = _CELLS_PER_BATCH // (len(table.collect_schema()) + 1) + 1
            first_row = 1
            for batch in table.collect_batches(chunk_size=size):
                yield _named(batch, first_row)
                first_row += batch.height
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            raise InputError(f"{part.name} is truncated or damaged: it cannot be read as Parquet.") from error


def is_frame(source: object) -> bool:
    return isinstance(source, pl.DataFrame | pl.LazyFrame) or hasattr(source, "reset_index")


def read_frame(source: Any) -> Iterator[pl.DataFrame]:
    frame = (
        source.lazy().collect() if isinstance(source, pl.DataFrame | pl.LazyFrame) else _from_pandas(source)
    )
    size = _CELLS_PER_BATCH // (frame.width + 1) + 1
    for start in range(0, frame.height, size):
        yield _named(frame.slice(start, size), start + 1)


def _named(batch: pl.DataFrame, first_row: int) -> pl.DataFrame:
    names = distinct_names(batch.columns)
    return numbered(pl.DataFrame(dict(zip(names, batch, strict=True))), first_row)


def _from_pandas(frame: Any) -> pl.DataFrame:
    has_named_index = any(
        name is not None and name not in getattr(frame, "columns", ()) for name in frame.index.names
    )
    frame = frame.reset_index(allow_duplicates=True) if has_named_index or frame.ndim == 1 else frame
    columns = (_pandas_column(column) for _, column in frame.items())
    return pl.DataFrame(dict(zip(distinct_names(frame.columns), columns, strict=True)))


def _pandas_column(column: Any) -> pl.Series:
    try:
        return pl.Series(column.rename(None))
    except (ImportError, TypeError, ValueError, OverflowError, NotImplementedError):
        # Values of mixed types, or a type that polars converts only through pyarrow.
        values = column.astype(object).where(column.notna(), None).tolist()
        if any(isinstance(value, list | tuple) for value in values):
            lists = [list(map(str, value)) if isinstance(value, list | tuple) else None for value in values]
            return pl.Series(lists, dtype=pl.List(pl.String))
        return pl.Series([None if value is None else str(value) for value in values], dtype=pl.String)
