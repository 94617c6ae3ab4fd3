"""Delimited text. polars parses a block when every line is one row; the csv module takes the others."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import polars as pl

from taskmine.errors import InputError, LimitError
from taskmine.reading import limits
from taskmine.reading.header import ROWS_SEARCHED, find_header
from taskmine.reading.options import ReadingOptions
from taskmine.reading.table import FAULT, LINE, TEXT, distinct_names, numbered
from taskmine.reading.text import Block, whole_lines
from taskmine.reading.vendors import SNOWPLOW_TSV_COLUMNS, is_snowplow_row

SEPARATORS = ",;\t|"
_FEW_LINES = 12
_W3C_FIELDS = re.compile(r"(?:#.*\n)*?#Fields:(.+)\n")  # How IIS and CloudFront name their columns.
_SURPLUS = "__surplus"
_TOO_WIDE = "more cells than the header has"
BAD_QUOTE = "a quotation mark is not closed"


class Dialect(NamedTuple):
    separator: str
    quote: str | None
    columns: Sequence[str]
    lines_to_skip: int
    evidence: int  # How many roles the header accounts for.
    names_line: bool = False  # Whether a `#Fields:` line names the columns.


def sniff(head: str, options: ReadingOptions) -> Dialect:
    """The separator under which a header shows best."""
    if fields := _W3C_FIELDS.match(head):
        separator = "\t" if "\t" in head else " "
        columns = distinct_names(fields[1].split())
        return Dialect(separator, '"', columns, fields[0].count("\n"), evidence=99, names_line=True)
    for count in (_FEW_LINES, ROWS_SEARCHED):
        dialect = _best_dialect(list(islice(io.StringIO(head), count)), options)
        if dialect.evidence > 2 and dialect.lines_to_skip <= 1:  # The usual case, met once for each file.
            break
    return dialect


def _best_dialect(lines: list[str], options: ReadingOptions) -> Dialect:
    text = "".join(lines)
    dialects = [_under(mark, lines, options) for mark in SEPARATORS if mark in text or mark == ","]
    if all(dialect.evidence < 2 or len(dialect.columns) < 2 for dialect in dialects):
        # Names hold spaces and colons too often for one usual name to count.
        rare = (_under(mark, lines, options) for mark in " :^~" if mark in text)
        dialects += [dialect for dialect in rare if dialect.evidence > 1]
    return max(dialects, key=lambda dialect: (dialect.evidence, len(dialect.columns)))


def _under(separator: str, lines: list[str], options: ReadingOptions) -> Dialect:
    rows: list[list[str]] = []
    ends = []
    for start, end, cells in _records(lines, separator, '"', is_last=True):
        rows.append(cells or [lines[start]])
        ends.append(end)
        if cells and is_snowplow_row(cells) and not any("event_id" in map(str.lower, row) for row in rows):
            is_as_enriched = separator == "\t" and not lines[start].startswith('"')  # Which quotes nothing.
            quote = None if is_as_enriched else '"'
            return Dialect(separator, quote, SNOWPLOW_TSV_COLUMNS, start, evidence=99)
    header = find_header(rows, options)
    is_single_quoted = all(re.fullmatch(r"'.*'", cell) for cell in header.cells)
    cells = [cell[1:-1] if is_single_quoted else cell for cell in header.cells]
    skipped = ends[header.row] if ends and header.row >= 0 else 0
    quote = "'" if is_single_quoted else '"'
    return Dialect(separator, quote, distinct_names(cells), skipped, header.evidence)


def read_delimited(name: str, chunks: Iterable[bytes], dialect: Dialect) -> Iterator[pl.DataFrame]:
    if len(dialect.columns) > limits.MAX_COLUMNS:
        raise LimitError(f"{name} has more than the limit of {limits.MAX_COLUMNS:,} columns.")
    if not dialect.columns:
        return
    unfinished: list[str] = []  # The lines of a quoted cell that goes on in the next block.
    next_line = 1
    for block in whole_lines(name, chunks, len(dialect.columns)):
        next_line = block.first_line + block.lines
        if (skip := min(block.lines, dialect.lines_to_skip + 1 - block.first_line)) > 0:
            block = Block(block.data.split(b"\n", skip)[-1], block.first_line + skip, block.lines - skip)
        if not unfinished and block.data.isspace():
            continue
        if dialect.names_line:
            _refuse_other_fields(name, block, dialect)
        batch = None if unfinished else _parse_plain(block, dialect)
        if batch is None:
            lines = unfinished + io.StringIO(block.data.decode()).readlines()
            batch, unfinished = _parse_carefully(lines, next_line - len(lines), dialect, is_last=False)
        yield batch
    if unfinished:
        yield _parse_carefully(unfinished, next_line - len(unfinished), dialect, is_last=True)[0]


def _refuse_other_fields(name: str, block: Block, dialect: Dialect) -> None:
    """IIS names its columns anew when its settings change."""
    for fields in re.finditer(rb"#Fields:(.+)", block.data):
        starts_line = not fields.start() or block.data[fields.start() - 1] == ord("\n")
        if starts_line and distinct_names(fields[1].decode().split()) != dialect.columns:
            line = block.first_line + block.data.count(b"\n", 0, fields.start())
            raise InputError(
                f"{name}, line {line:,}: the columns change. Save each part as a file of its own."
            )


def _parse_plain(block: Block, dialect: Dialect) -> pl.DataFrame | None:
    if dialect.separator == " " or not block.lines:
        return None
    quote = dialect.quote if dialect.quote and dialect.quote.encode() in block.data else None
    # polars would misread a space before the opening quote, or a quote escaped with a backslash.
    if quote and (
        re.search(f" {quote}(?<=[{re.escape(dialect.separator)} ] {quote})[^{quote}]".encode(), block.data)
        or f"\\{quote}".encode() in block.data
    ):
        return None
    try:
        batch = pl.read_csv(
            b"\n" + block.data,  # polars would unpack a block that happens to start as zlib data does.
            skip_lines=1,
            has_header=False,
            separator=dialect.separator,
            quote_char=quote,
            schema=dict.fromkeys([*dialect.columns, _SURPLUS], pl.String),
            truncate_ragged_lines=True,
            missing_columns="insert",
            extra_columns="ignore",
        )
    except pl.exceptions.PolarsError:
        return None
    surplus = batch.drop_in_place(_SURPLUS)
    if batch.height != block.lines:
        return None
    batch = numbered(batch, block.first_line)
    if surplus.null_count() == len(surplus):
        return batch
    too_wide = surplus.str.strip_chars().fill_null("") != ""
    written = pl.read_lines(b"\n" + block.data).to_series()[1:]
    return batch.with_columns(
        pl.when(too_wide).then(pl.lit(_TOO_WIDE)).alias(FAULT), pl.when(too_wide).then(written).alias(TEXT)
    )


def _parse_carefully(
    lines: list[str], first_line: int, dialect: Dialect, is_last: bool
) -> tuple[pl.DataFrame, list[str]]:
    width = len(dialect.columns)
    rows: list[list[Any]] = []
    end = 0
    for start, end, cells in _records(lines, dialect.separator, dialect.quote, is_last):
        if dialect.separator == "\t" and _are_rows(lines[start:end], width):
            rows += [
                [first_line + at, None, None, *lines[at].rstrip("\n").split("\t")] for at in range(start, end)
            ]
        elif cells is None or (len(cells) > width and "".join(cells[width:]).strip()):
            fault = BAD_QUOTE if cells is None else _TOO_WIDE
            rows.append([first_line + start, fault, "".join(lines[start:end]).rstrip("\n"), *[None] * width])
        else:
            rows.append([first_line + start, None, None, *cells[:width], *[None] * (width - len(cells))])
    schema = {LINE: pl.UInt32, **dict.fromkeys([FAULT, TEXT, *dialect.columns], pl.String)}
    return pl.DataFrame(rows, schema, orient="row"), lines[end:]


def _are_rows(lines: list[str], width: int) -> bool:
    """Tab-separated text often quotes nothing, and two inch marks would then make one row of many."""
    return min(len(lines), width) > 1 and all(line.count("\t") == width - 1 for line in lines)


def _records(
    lines: list[str], separator: str, quote: str | None, is_last: bool
) -> Iterator[tuple[int, int, list[str] | None]]:
    """Each row's lines and cells. A stray quote costs its own line only, and gives None for the cells."""
    style: dict[str, Any] = {"delimiter": separator, "quotechar": quote, "skipinitialspace": True}
    style["quoting"] = csv.QUOTE_MINIMAL if quote else csv.QUOTE_NONE
    start = 0
    while start < len(lines):
        base = start
        reader = csv.reader((lines[index] for index in range(base, len(lines))), strict=True, **style)
        try:
            for cells in reader:
                end = base + reader.line_num
                yield start, end, cells
                start = end
        except csv.Error as error:
            if not is_last and "end of data" in str(error):
                return
            yield start, start + 1, _lenient_cells(lines[start], style)
            start += 1


def _lenient_cells(line: str, style: dict[str, Any]) -> list[str] | None:
    """One line with padding after a closing quote, backslashed quotes, or a cell past csv's size limit."""
    quote, separator = style["quotechar"], style["delimiter"]
    if not quote or quote not in line:
        return line.split(separator)
    line = line.replace("\\" + quote, quote * 2)
    try:
        if line.count(quote) % 2:
            return None
        if len(line) <= csv.field_size_limit():
            return next(csv.reader([line], **style))
        row = pl.read_csv(
            line.encode(), has_header=False, separator=separator, quote_char=quote, infer_schema=False
        )
        return list(row.fill_null("").row(0))
    except (csv.Error, pl.exceptions.PolarsError):
        return None
