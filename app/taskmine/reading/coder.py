"""Text columns as small integers, so that memory grows with the events and not with their spelling."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

Codes = NDArray[np.unsignedinteger]


def normalised(text: pl.Series) -> pl.Series:
    """One spelling for each accented letter, and a visible symbol for NUL, which databases cannot store."""
    if text.str.contains(r"[^\x01-\x7f]").any():
        return text.str.replace_all("\0", "␀", literal=True).str.normalize("NFC")
    return text


class Coder:
    """Gathers a column batch by batch. Code 0 stands for a missing value."""

    def __init__(self, rows_before: int = 0) -> None:
        self._categories = pl.Categories.random()
        self._dtype = pl.Categorical(self._categories)
        self._anchor = pl.Series(dtype=self._dtype)  # polars forgets categories that no column uses.
        self._pieces: list[Codes] = [np.zeros(rows_before, np.uint8)]
        self.distinct = 0

    def add(self, text: pl.Series) -> None:
        if text.null_count() == len(text):
            self.skip(len(text))
            return
        self._anchor = text.cast(self._dtype)
        codes = (self._anchor.to_physical() + 1).fill_null(0).to_numpy()
        self.distinct = max(self.distinct, int(codes.max()))
        self._pieces.append(codes.astype(np.min_scalar_type(self.distinct)))

    def skip(self, rows: int) -> None:
        self._pieces.append(np.zeros(rows, np.uint8))

    def finish(self) -> tuple[Codes, pl.Series]:
        """The codes, and the value of each. Values that are equal once normalised share a code."""
        codes = np.concatenate(self._pieces)
        self._pieces.clear()
        raw = pl.concat(
            [pl.Series([None], dtype=pl.String), self._categories.to_series().head(self.distinct)]
        )
        values = normalised(raw)
        if values is raw or values.n_unique() == len(values):
            return codes, values
        first_equal = values.to_frame("value").with_row_index().select(pl.col("index").min().over("value"))
        return first_equal.to_series().to_numpy().astype(codes.dtype)[codes], values
