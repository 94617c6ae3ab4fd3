"""Arrays go into the database as Arrow IPC, which is stable across releases and runs no code when read."""

import io

import polars as pl


def pack(frame: pl.DataFrame) -> bytes:
    buffer = io.BytesIO()
    # Not compressed: that saves a quarter of the space, and makes each read seven times slower.
    # The oldest layout copies just a slice's own text; the newest would drag along the whole column's.
    frame.write_ipc_stream(buffer, compat_level=pl.CompatLevel.oldest())
    return buffer.getvalue()


def unpack(data: bytes) -> pl.DataFrame:
    # Given bare bytes, polars would copy them just to see whether there are any.
    return pl.read_ipc_stream(io.BufferedReader(io.BytesIO(data)))
