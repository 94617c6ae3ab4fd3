"""CSV that is safe to open in a spreadsheet. Every CSV that Taskmine writes goes through here."""

from collections.abc import Iterator

import polars as pl

CONTROL = r"[\x00-\x1f\x7f-\x9f]"
# A spreadsheet set to another locale cuts cells at semicolons too. Full-width signs also start formulas.
FORMULA_START = r"""(^|;)([\s"]*[=+\-@＝＋－＠])"""
PLAIN_NUMBER = r"^-[0-9]+(\.[0-9]+)?$"
ROWS_PER_CHUNK = 100_000


def to_csv(table: pl.DataFrame) -> str:
    """The table as text. Control characters become spaces, and an apostrophe disarms each formula.

    >>> print(to_csv(pl.DataFrame({"name": ["=1+1"], "change": [-2]})), end="")
    name,change
    '=1+1,-2
    """
    return "".join(csv_chunks(table))


def csv_chunks(table: pl.DataFrame, *, header: bool = True) -> Iterator[str]:
    """The same text in pieces, for a table too large to hold twice."""
    if header:
        names = _as_text(pl.Series(table.columns, dtype=pl.String))
        yield pl.DataFrame([names.to_list()], orient="row").write_csv(include_header=False)
    for rows in table.iter_slices(ROWS_PER_CHUNK):
        yield pl.DataFrame([_cells(column) for column in rows]).write_csv(include_header=False)


def _cells(column: pl.Series) -> pl.Series:
    if column.dtype == pl.List:
        column = column.cast(pl.List(pl.String)).list.join(", ")
    is_text = column.dtype in (pl.String, pl.Categorical, pl.Enum)
    return _as_text(column.cast(pl.String)) if is_text else column


def _as_text(text: pl.Series) -> pl.Series:
    if not text.str.contains(f"{CONTROL}|{FORMULA_START}").any():
        return text
    disarmed = text.str.replace_all(CONTROL, " ").str.replace_all(FORMULA_START, "${1}'${2}")
    return text.zip_with(text.str.contains(PLAIN_NUMBER).fill_null(True), disarmed)
