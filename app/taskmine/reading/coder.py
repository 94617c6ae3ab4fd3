"""Text columns as small integers, so that memory grows with the events and not with their spelling."""

from collections.abc import Callable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from taskmine.reading.table import as_text

Codes = NDArray[np.unsignedinteger]


def normalised(text: pl.Series) -> pl.Series:
    """One spelling for each accented letter, and a visible symbol for NUL, which databases cannot store."""
    if text.str.contains(r"[^\x01-\x7f]").any():
        return text.str.replace_all("\0", "␀", literal=True).str.normalize("NFC")
    return text


def categorised(values: pl.Series, clean: Callable[[pl.Series], pl.Series] = as_text) -> pl.Series:
    """Any column as categories of clean text. Logs repeat themselves, so each value is cleaned only once."""
    if not isinstance(values.dtype, pl.Categorical):
        is_plain = values.dtype == pl.String or values.dtype.is_integer()
        values = (values.cast(pl.String) if is_plain else as_text(values)).cast(_new_categories())
    return per_value(values, lambda distinct: clean(distinct).cast(_new_categories()))


def per_value(column: pl.Series, work: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """What the work makes of each row of a column of categories, though it sees only their distinct texts."""
    filled = column.drop_nulls()
    if filled.is_empty():
        return work(filled.cast(pl.String)).clear(len(column))
    codes = filled.to_physical().to_numpy()
    rows = np.zeros(codes.max() + 1, np.uint32)  # For each code: one past some row that has it.
    rows[codes] = np.arange(1, len(codes) + 1, dtype=np.uint32)
    outcomes = work(filled.gather(rows[rows > 0] - 1).cast(pl.String)).alias(column.name)
    return outcomes.gather((np.cumsum(rows > 0) - 1).clip(0)).gather(column.to_physical())


def _new_categories() -> pl.Categorical:
    return pl.Categorical(pl.Categories.random())


class Coder:
    """Gathers a column batch by batch. Code 0 stands for a missing value."""

    def __init__(self, rows_before: int = 0) -> None:
        self._dtype = _new_categories()
        self._anchor = pl.Series(dtype=self._dtype)  # polars forgets categories that no column uses.
        self._pieces: list[Codes] = [np.zeros(rows_before, np.uint8)]
        self._values = [pl.Series([None], dtype=pl.String)]
        self.distinct = 0

    def add(self, categories: pl.Series) -> None:
        if categories.null_count() == len(categories):
            self.skip(len(categories))
        else:
            self._pieces.append(per_value(categories, self._codes_of).fill_null(0).to_numpy())

    def _codes_of(self, distinct: pl.Series) -> pl.Series:
        self._anchor = distinct.cast(self._dtype)
        codes = self._anchor.to_physical().to_numpy() + 1
        new = np.flatnonzero(codes > self.distinct)
        self._values.append(distinct.gather(new[np.argsort(codes[new])]))
        self.distinct += len(new)
        return pl.Series(codes.astype(np.min_scalar_type(self.distinct)))

    def skip(self, rows: int) -> None:
        self._pieces.append(np.zeros(rows, np.uint8))

    def finish(self) -> tuple[Codes, pl.Series]:
        """The codes, and the value of each. Values that are equal once normalised share a code."""
        codes = np.concatenate(self._pieces)
        self._pieces.clear()
        raw = pl.concat(self._values, rechunk=True)
        values = normalised(raw)
        if values is raw or values.n_unique() == len(values):
            return codes, values
        first_equal = values.to_frame("value").with_row_index().select(pl.col("index").min().over("value"))
        return first_equal.to_series().to_numpy().astype(codes.dtype)[codes], values
