"""Workbooks: the sheet with the log is found, and its cells are read as text."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import IO

import fastexcel
import polars as pl

from taskmine.errors import InputError, LimitError
from taskmine.reading import limits
from taskmine.reading.files import Part
from taskmine.reading.header import ROWS_SEARCHED, Header, find_header
from taskmine.reading.names import find
from taskmine.reading.options import ReadingOptions
from taskmine.reading.table import UnsettledError, distinct_names, listed, numbered, quoted
from taskmine.reading.text import BLOCK_BYTES

_ROWS_PER_BATCH = 100_000
_DAY_ZERO = "1899-12-31 "  # The date that a cell with only a time of day is given.


def read_excel(part: Part, options: ReadingOptions) -> Iterator[pl.DataFrame]:
    with part.seekable() as file:
        data = file.read(limits.MAX_WORKBOOK_BYTES + 1)
    try:
        _check_size(part.name, data)
        workbook = fastexcel.read_excel(data)
        names = find(options.sheet, workbook.sheet_names)[:1] if options.sheet else workbook.sheet_names
        sheets = {name: _cells(workbook, name) for name in names}
    except (fastexcel.FastExcelError, zipfile.BadZipFile, EOFError, RuntimeError, OSError) as error:
        raise InputError(
            f"{part.name} cannot be read as a workbook: it is damaged, or has a password."
        ) from error
    if not sheets:
        message = (
            f"{part.name} has no sheet {quoted(options.sheet)}. Its sheets: {listed(workbook.sheet_names)}."
        )
        raise UnsettledError(message, "sheet", workbook.sheet_names)
    headers = {name: _header(cells, options) for name, cells in sheets.items() if cells.height}
    if not headers:
        return
    most = max(header.evidence for header in headers.values())
    best = [name for name, header in headers.items() if header.evidence == most]
    if len(best) > 1 and most:
        message = f"{part.name} has several sheets that look like logs: {listed(best)}."
        raise UnsettledError(f"{message} Choose one with --sheet.", "sheet", best)
    name = max(best, key=lambda name: sheets[name].height)
    header, cells = headers[name], sheets[name].select(pl.all().str.strip_prefix(_DAY_ZERO))
    cells.columns = distinct_names(header.cells)
    yield from numbered(cells, 1)[header.row + 1 :].iter_slices(_ROWS_PER_BATCH)


def _cells(workbook: fastexcel.ExcelReader, sheet: str) -> pl.DataFrame:
    return workbook.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string").to_polars()


def _header(cells: pl.DataFrame, options: ReadingOptions) -> Header:
    return find_header([[cell or "" for cell in row] for row in cells.head(ROWS_SEARCHED).rows()], options)


def _check_size(name: str, data: bytes) -> None:
    """A sheet is laid out in memory up to its furthest cell, so one stray cell can ask for gigabytes."""
    archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
    members = archive.infolist() if archive else []
    if max(len(data), sum(member.file_size for member in members)) > limits.MAX_WORKBOOK_BYTES:
        raise LimitError(
            f"{name} unpacks past the limit of {limits.MAX_WORKBOOK_BYTES // 2**30} GB for a workbook. "
            "Save it as CSV."
        )
    for member in members:
        if (
            archive
            and "worksheets/" in member.filename
            and _extent(archive.open(member)) > limits.MAX_SHEET_CELLS
        ):
            raise LimitError(
                f"{name} has a sheet that spans more than the limit of {limits.MAX_SHEET_CELLS:,} cells. "
                "Delete stray cells far from the table, or save it as CSV."
            )


def _extent(sheet: IO[bytes]) -> int:
    """Rows times columns. Columns A to Z count as 26 without a look, which keeps the usual sheet quick."""
    rows, columns, rest = 0, 26, b""
    while chunk := sheet.read(BLOCK_BYTES):
        data, rest = rest + chunk, chunk[-40:]
        for letters in set(re.findall(rb' r="([A-Z]{2,7})\d', data)):
            columns = max(
                columns, sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1]))
            )
        rows = max([rows, *map(int, re.findall(rb'row r="(\d{1,12})', data))])
    return rows * columns
