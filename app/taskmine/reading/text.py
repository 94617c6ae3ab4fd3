"""From bytes to blocks of UTF-8 with plain line ends, which is what polars parses."""

import codecs
import io
import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from taskmine.errors import LimitError
from taskmine.reading import limits
from taskmine.reading.files import Part
from taskmine.reading.table import UnsettledError

BLOCK_BYTES = 4 * 2**20
_CELLS_PER_BLOCK = 4_000_000


class Block(NamedTuple):
    data: bytes
    first_line: int
    lines: int


def encoding_of(part: Part, encoding: str | None) -> str:
    # The standard library tells UTF-8, UTF-16 and UTF-32 apart, and guesses at nothing else.
    return encoding or json.detect_encoding(part.head)


def decoded(part: Part, encoding: str | None) -> Iterator[bytes]:
    encoding = encoding_of(part, encoding)
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
    line, is_first = 1, True
    while True:
        raw = part.stream.read(BLOCK_BYTES)
        try:
            data = decoder.decode(raw, final=not raw).encode()
        except UnicodeError as error:
            line += raw[: getattr(error, "start", 0)].count(b"\n")
            raise UnsettledError(
                f"{part.name} is not {encoding.removesuffix('-sig').upper()} text (line {line:,}). Name its "
                "encoding with --encoding, such as cp1252 for a file saved by Excel in Western Europe or the "
                "Americas.",
                "encoding",
            ) from error
        line += count_lines(data)
        yield data.removeprefix(codecs.BOM_UTF8) if is_first else data
        is_first = False
        if not raw:
            return


def whole_lines(name: str, chunks: Iterable[bytes], width: int = 1, first_line: int = 1) -> Iterator[Block]:
    """Blocks that end at a line end, and are small enough even if every line is a row of empty cells."""
    rest, most_lines = b"", max(1, _CELLS_PER_BLOCK // (width + 8))
    for chunk in chunks:
        end = chunk.rfind(b"\n") + 1
        if end:
            for data, lines in _bounded(rest + memoryview(chunk)[:end], most_lines):
                yield Block(data, first_line, lines)
                first_line += lines
            rest = b""
        rest += chunk[end:]
        check_length(name, len(rest), first_line)
    if rest:
        yield Block(rest + b"\n", first_line, 1)


def _bounded(data: bytes, most_lines: int) -> Iterator[tuple[bytes, int]]:
    lines = count_lines(data)
    if lines <= most_lines:
        yield data, lines
        return
    ends = line_ends(data) + 1
    for first in range(0, lines, most_lines):
        last = min(first + most_lines, lines)
        yield data[ends[first - 1] if first else 0 : ends[last - 1]], last - first


def check_length(name: str, length: int, line: int) -> None:
    if length > limits.MAX_LINE_LENGTH:
        raise LimitError(
            f"{name}, line {line:,}: a row is longer than the limit of {limits.MAX_LINE_LENGTH // 2**20} MB."
        )


def count_lines(data: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))


def line_ends(data: bytes) -> np.ndarray:
    return np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
