"""Arrays go into the database as Arrow IPC, which is stable across releases and runs no code when read."""

import io

import numpy as np
import polars as pl
from numpy.typing import NDArray


def pack(frame: pl.DataFrame, *, compressed: bool = False) -> bytes:
    """Compressing makes each read several times slower, so it is for what is large and seldom read."""
    buffer = io.BytesIO()
    # The oldest layout copies just a slice's own text; the newest would drag along the whole column's.
    frame.write_ipc_stream(
        buffer, compression="zstd" if compressed else "uncompressed", compat_level=pl.CompatLevel.oldest()
    )
    return buffer.getvalue()


def unpack(data: bytes) -> pl.DataFrame:
    # Given bare bytes, polars would copy them just to see whether there are any.
    return pl.read_ipc_stream(io.BufferedReader(io.BytesIO(data)))


def steps_of(values: NDArray[np.integer]) -> pl.Series:
    """Each value less the one before. Those of rising values compress well, and `np.cumsum` undoes it."""
    return pl.Series(np.diff(values, prepend=np.zeros(1, values.dtype)))
