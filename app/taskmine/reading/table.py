"""What every format hands on: rows in batches, so that memory does not grow with the file's width."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import polars as pl

from taskmine.errors import InputError

# Columns that a format adds beside the file's own. Only LINE is always there.
LINE = "__line"
FILE = "__file"
FAULT = "__fault"  # Why the row is malformed.
TEXT = "__text"  # The row as written: a JSON record still to be decoded, or a malformed line.
OPENS = "__opens"  # True where a new trace or line starts a session, whatever its id.
ADDED = (LINE, FILE, FAULT, TEXT, OPENS)

# The list column of the formats that hold one session per row.
OPERATIONS = "operations"

# A byte-order mark turns up inside files that were joined, and NUL pads fixed-width exports.
PADDING = " \t\n\r\v\f\0\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(
    map(chr, range(0x2000, 0x200C))
)


class Table(NamedTuple):
    format: str
    batches: Iterator[pl.DataFrame]


class UnsettledError(InputError):
    """The file cannot be read until the user sets an option. The import page points at that field."""

    def __init__(self, message: str, option: str = "", choices: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.option, self.choices = option, tuple(choices)


def own_columns(batch: pl.DataFrame) -> list[pl.Series]:
    return [column for column in batch if column.name not in ADDED]


def numbered(batch: pl.DataFrame, first_line: int) -> pl.DataFrame:
    return batch.with_row_index(LINE, first_line)


def distinct_names(cells: Iterable[object]) -> list[str]:
    """Column names from a header. An empty cell is named by its position, and a repeat gets it added."""
    names: dict[str, None] = {}
    for position, cell in enumerate(cells, 1):
        name = str(cell if cell is not None else "").replace("\0", "").strip(PADDING) or str(position)
        while name in names or name in ADDED or is_selector(name):
            name += f" ({position})"
        names[name] = None
    return list(names)


def is_selector(name: str) -> bool:
    """Whether polars would take this column name for a pattern."""
    return name == "*" or (name.startswith("^") and name.endswith("$"))


def as_text(values: pl.Series) -> pl.Series:
    """Trimmed text, null where blank. An id that pandas turned into 7.0 is 7 again."""
    if values.dtype.is_nested() or values.dtype in (pl.Object, pl.Binary, pl.Duration):
        values = pl.Series(values.name, [_spelled(value) for value in values.to_list()], pl.String)
    elif values.dtype.is_float():
        values = values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    text = values.cast(pl.String).str.strip_chars(PADDING)
    blank = text == ""
    return text.set(blank, None) if blank.any() else text


def _spelled(value: object) -> str | None:
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return None if value is None else str(value)


def quoted(text: object, width: int = 60) -> str:
    """A file's text for a message: short, and with control characters spelled out."""
    shown = str(text)
    return repr(shown if len(shown) <= width else shown[:width] + "…")


def listed(names: Iterable[str], most: int = 40) -> str:
    shown = [quoted(name) for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if len(shown) > most else "")
