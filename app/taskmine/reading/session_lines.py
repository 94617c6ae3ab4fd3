"""Text with one session per line: SPMF's numbered items, or names with a separator between them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

import polars as pl

from taskmine.reading.table import FAULT, LINE, OPERATIONS, TEXT, numbered
from taskmine.reading.text import Block, whole_lines

_SEPARATORS = ("\t", "->", "→", " > ", "|", ";", ",")
_EPOCH_TIME = r"\b1\d{9}(\d{3})*\b"
_SPMF_COMMENT = "^[@#%]"
_SPMF_SESSION = r"^(?:(?:<[0-9]+>|[0-9]+|-[12])(?:[ \t]+|$))*$"


def lines_of(block: Block) -> pl.DataFrame:
    """The block's lines that are not blank."""
    # The leading line end keeps polars from unpacking a block that happens to start as zlib data does.
    lines = numbered(pl.read_lines(b"\n" + block.data, name=TEXT)[1:], block.first_line)
    return lines.with_columns(pl.col(TEXT).str.strip_chars(" \t\ufeff")).filter(pl.col(TEXT) != "")


def separator_of(lines: Iterable[str]) -> str:
    """What stands between the operations of a session. A space stands for any run of white space."""
    counts = Counter(mark for line in lines for mark in (*_SEPARATORS, " ") if mark in line.strip())
    best = max(_SEPARATORS, key=counts.__getitem__)
    # A mark in only a few of the lines that have spaces is part of a name.
    return best if counts[best] > counts[" "] // 5 else " "


def split_sessions(text: pl.Expr, separator: str) -> pl.Expr:
    if separator == " ":
        return text.str.extract_all(r'"[^"]*"|\S+').list.eval(pl.element().str.strip_chars('"'))
    if len(separator) > 1:
        return text.str.split(separator)
    cell = rf'\s*"(?:[^"]|"")*"|[^{re.escape(separator)}]+'
    unquoted = pl.element().str.replace(r'^\s*"(.*)"$', "$1").str.replace_all('""', '"', literal=True)
    quoted_lines = pl.when(text.str.contains('"', literal=True)).then(text)
    return quoted_lines.str.extract_all(cell).list.eval(unquoted).fill_null(text.str.split(separator))


def looks_like_sessions(lines: list[str], suffix: str) -> bool:
    """Whether text with no known header is sessions, rather than a table, prose or a server's log."""
    if any(re.search(r"\d:\d\d|\d{4}-\d\d-\d\d|\w[.!?]( |$)", line) for line in lines):
        return False
    separator = separator_of(lines)
    sessions = [[name.strip() for name in line.split(separator) if name.strip()] for line in lines]
    later = {name for session in sessions[1:] for name in session}
    first_recurs = 2 * sum(name in later for name in sessions[0]) >= len(sessions[0]) > 0
    is_ragged = len(set(map(len, sessions))) > 1
    if not is_ragged and all(re.search(_EPOCH_TIME, line) for line in lines[1:] or lines):
        return False
    if suffix in (".txt", ".dat", ".seq"):
        return is_ragged or first_recurs or separator not in ",;\t|"
    return is_ragged and first_recurs


def read_lines(name: str, chunks: Iterable[bytes], separator: str) -> Iterator[pl.DataFrame]:
    for block in whole_lines(name, chunks):
        yield lines_of(block).select(LINE, split_sessions(pl.col(TEXT), separator).alias(OPERATIONS))


def looks_like_spmf(lines: list[str]) -> bool:
    sessions = [line for line in lines if not line.startswith(("@", "#", "%"))][:10]
    ended = [line for line in sessions if re.match(r"(<\d+>\s+)?(\d+\s+)+-[12](\s|$)", line)]
    return lines[0].startswith(("@CONVERTED_FROM", "@ITEM=")) or 2 * len(ended) > len(sessions)


def read_spmf(name: str, chunks: Iterable[bytes]) -> Iterator[pl.DataFrame]:
    """-1 ends an itemset, whose items are taken in the order written, and -2 a session."""
    names: dict[str, str] = {}
    text = pl.col(TEXT)
    for block in whole_lines(name, chunks):
        lines = lines_of(block)
        for declaration in lines.filter(text.str.starts_with("@ITEM="))[TEXT]:
            item, _, label = declaration.removeprefix("@ITEM=").partition("=")
            names[item.strip()] = label
        lines = lines.filter(~text.str.contains(_SPMF_COMMENT))
        is_sound = lines[TEXT].str.contains(_SPMF_SESSION)
        sessions = lines.filter(is_sound).with_columns(text.str.split("-2")).explode(TEXT)
        items = text.str.replace_many(["-1", "\t"], ["", " "]).str.replace_all(r"<[0-9]+>", "").str.split(" ")
        named = items.list.eval(pl.element().replace(names)) if names else items
        malformed = lines.filter(~is_sound).with_columns(pl.lit("not a list of item numbers").alias(FAULT))
        yield pl.concat([sessions.select(LINE, named.alias(OPERATIONS)), malformed], how="diagonal")
