"""Telling a file's format from its content, and opening it as a table."""

import re
from collections.abc import Iterator
from itertools import chain

from taskmine.errors import InputError
from taskmine.reading import access_log, delimited, json_records, session_lines
from taskmine.reading.binary_tables import read_parquet
from taskmine.reading.files import Part
from taskmine.reading.header import ROWS_SEARCHED
from taskmine.reading.options import FILE_FORMATS, ReadingOptions
from taskmine.reading.table import Table
from taskmine.reading.text import decoded, encoding_of
from taskmine.reading.vendors import VENDORS

FORMAT_TITLES = {
    "csv": "Delimited text",
    "json": "JSON",
    "parquet": "Parquet",
    "excel": "Workbook",
    "xes": "XES",
    "spmf": "SPMF",
    "access": "Web access log",
    "lines": "One session per line",
    "rows": "One session per row",
} | {name: f"{vendor.title} export" for name, vendor in VENDORS.items()}

_HEAD_LENGTH = 2**16
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1e]")


def open_table(part: Part, options: ReadingOptions) -> Table:
    """A vendor's name in `--format` says what the columns mean, and leaves the file's format to be told."""
    format = options.format if options.format in FILE_FORMATS and options.format != "rows" else None
    start = part.head[:4096].decode(encoding_of(part, options.encoding), errors="replace").lstrip("\ufeff")
    format = format or _format_by_first_bytes(part, start)
    if format == "parquet":
        return Table(format, read_parquet(part))
    if format == "excel":
        from taskmine.reading.excel import read_excel

        return Table(format, read_excel(part, options))
    if _is_binary(part.head, start):
        if part.head[257:262] == b"ustar":
            raise InputError(f"{part.name} is a tar archive. Unpack it, and give the folder.")
        raise InputError(f"{part.name} is a binary file, not a log in a known format.")
    if re.match(r"\s*<(!doctype\s+)?html\b", start, re.IGNORECASE):
        raise InputError(f"{part.name} is a web page, not a log. Its download may have needed a sign-in.")
    if format == "xes":
        from taskmine.reading.xes import read_xes

        return Table(format, read_xes(part, options.encoding))
    return _open_text(part, format, decoded(part, options.encoding), options)


def _is_binary(head: bytes, start: str) -> bool:
    has_control_characters = len(_CONTROL_CHARACTERS.findall(start)) > 2 + len(start) // 20
    is_false_utf_16 = b"\0" in head[:4] and "\ufffd" in start[:-1]
    return has_control_characters or is_false_utf_16 or head.startswith(b"%PDF")


def _format_by_first_bytes(part: Part, start: str) -> str | None:
    if part.head.startswith(b"PAR1"):
        return "parquet"
    if part.head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return "excel"
    return "xes" if re.match(r"\s*<(\?xml|!|(\w+:)?log\b)", start, re.IGNORECASE) else None


def _open_text(part: Part, format: str | None, chunks: Iterator[bytes], options: ReadingOptions) -> Table:
    first = next(chunks)
    chunks = chain([first], chunks)
    head = first[:_HEAD_LENGTH].decode(errors="ignore")
    lines = [line for line in head.lstrip().split("\n", ROWS_SEARCHED)[:ROWS_SEARCHED] if line.strip()]
    if not lines and len(first) < _HEAD_LENGTH:
        return Table("csv", iter(()))
    if format == "json" or (not format and json_records.is_json(first)):
        return Table("json", json_records.read_json(part.name, first, chunks))
    stripped = [line.strip() for line in lines] or [""]
    if format == "spmf" or (
        not format and (part.suffix == ".spmf" or session_lines.looks_like_spmf(stripped))
    ):
        return Table("spmf", session_lines.read_spmf(part.name, chunks))
    if not format and access_log.looks_like_requests(stripped):
        return Table("access", access_log.read_requests(part.name, chunks))
    if format != "lines":
        dialect = delimited.sniff(head, options)
        has_header = options.columns or dialect.evidence
        is_sessions = options.format == "rows" or (
            not options.format and session_lines.looks_like_sessions(stripped, part.suffix)
        )
        if has_header or not is_sessions:
            return Table("csv", delimited.read_delimited(part.name, chunks, dialect))
    return Table("lines", session_lines.read_lines(part.name, chunks, session_lines.separator_of(lines)))
