"""JSON of any layout as one record per row, still as text. `nested.py` decodes the fields that are needed."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np
import polars as pl

from taskmine.errors import InputError, LimitError
from taskmine.reading import limits
from taskmine.reading.names import DEEDS, LISTS, best_fits, plain, roles_named
from taskmine.reading.session_lines import lines_of
from taskmine.reading.table import LINE, OPERATIONS, TEXT, quoted
from taskmine.reading.text import Block, check_length, count_lines, line_ends, whole_lines

# Comments and a Markdown fence may stand above the first record.
PREAMBLE = rb"(?:\s|(?://|#|```)[^\n]*\n)*+"
_LISTS_EXAMINED = 200
_STEPS = bytes(
    1 if byte in b"[{" else 255 if byte in b"]}" else 2 if byte in b'"' else 0 for byte in range(256)
)


class Brackets(NamedTuple):
    """The brackets outside strings, each with the depth that it leads to."""

    positions: np.ndarray
    opens: np.ndarray
    depths: np.ndarray


def brackets_of(data: bytes) -> Brackets:
    if b"\\" in data:
        data = data.replace(b"\\\\", b"__").replace(b'\\"', b"__")
    steps = np.frombuffer(data.translate(_STEPS), np.int8)
    marks = np.flatnonzero(steps != 0)
    is_quote = steps[marks] == 2
    positions = marks[~(is_quote | np.logical_xor.accumulate(is_quote))]
    return Brackets(positions, steps[positions] > 0, np.cumsum(steps[positions], dtype=np.int32))


def check_depth(name: str, records: pl.Series) -> None:
    """Parsers recurse, so a record nested deeply enough would end the process."""
    opened = records.str.count_matches("{", literal=True) + records.str.count_matches("[", literal=True)
    for record in records.filter(opened > limits.MAX_NESTING):
        _check_depths(name, brackets_of(record.encode()).depths)


def _check_depths(name: str, depths: np.ndarray) -> None:
    if depths.max(initial=0) > limits.MAX_NESTING:
        raise LimitError(f"{name} nests JSON deeper than the limit of {limits.MAX_NESTING} levels.")


def read_json(name: str, head: bytes, chunks: Iterable[bytes]) -> Iterator[pl.DataFrame]:
    start = _after_preamble(head)
    inside = _start_of_list(name, head, start)
    skipped = start if inside is None else inside
    chunks, first_line = _without(skipped, chunks), 1 + count_lines(head[:skipped])
    batches: Iterator[pl.DataFrame]
    if inside is None and not re.compile(rb"[\[{][ \t]*\n").match(head, start):
        batches = map(lines_of, whole_lines(name, chunks, first_line=first_line))
    else:
        check_rest = None if inside is None else partial(_refuse_like_list, name, _kind_at(head, inside))
        if check_rest:
            check_rest(head[start : skipped - 1])
        batches = _cut_records(name, chunks, first_line, check_rest)
    text = pl.col(TEXT)
    as_session = pl.when(text.str.starts_with("[")).then(
        pl.concat_str(pl.lit(f'{{"{OPERATIONS}":'), text, pl.lit("}"))
    )
    for batch in batches:
        check_depth(name, batch[TEXT])
        yield batch.with_columns(as_session.otherwise(text).alias(TEXT))


def is_one_list(name: str, head: bytes) -> bool:
    """Whether the records are the items of one list, so that a part of the file is not JSON."""
    return _start_of_list(name, head, _after_preamble(head)) is not None


def _after_preamble(head: bytes) -> int:
    preamble = re.match(PREAMBLE, head)
    return preamble.end() if preamble else 0


def _without(count: int, chunks: Iterable[bytes]) -> Iterator[bytes]:
    for chunk in chunks:
        yield chunk[count:]
        count = max(0, count - len(chunk))


def _start_of_list(name: str, head: bytes, start: int) -> int | None:
    """Where the records start, if the file is one list of them or one object around such a list."""
    list_of_records = re.compile(rb"\[\s*(?:[\[{]|\]\s*\Z)")
    if list_of_records.match(head, start):
        return start + 1
    if head[start : start + 1] != b"{" or re.compile(rb"[^\n]*\}[ \t,]*\n\s*\{").match(head, start):
        return None
    positions, opens, depths = brackets_of(head[start:])
    _check_depths(name, depths)
    if (depths[:-1] == 0).any():
        return None
    # The object's own keys, with every list and object in it emptied.
    inner_starts = (positions[opens & (depths == 2)] + start).tolist()
    inner_ends = [*(positions[~opens & (depths == 1)] + start).tolist(), len(head)]
    outline = [
        head[end:begin] for end, begin in zip([start, *inner_ends], [*inner_starts, len(head)], strict=False)
    ]
    keys = [re.findall(rb'"([^"\\]*)"\s*:', piece) or [b""] for piece in outline]
    names = [key.decode(errors="replace") for piece in keys for key in piece]
    is_event = bool(best_fits(DEEDS, names))
    is_session = (
        len(depths)
        and depths[-1] == 0
        and roles_named(names) & {"session", "user"}
        and LISTS & set(map(plain, names))
    )
    if is_event or is_session:  # A file of one record.
        return None
    lists = [
        (plain(before[-1].decode(errors="replace")) in LISTS | {"sessions"}, end - begin, begin + 1)
        for before, begin, end in zip(keys, inner_starts, inner_ends, strict=False)
        if list_of_records.match(head, begin)
    ]
    return max(lists)[-1] if lists else None


def _kind_at(data: bytes, start: int) -> object:
    """What the record here has in common with the others of its log. None if it cannot be read."""
    try:
        record, _ = json.JSONDecoder().raw_decode(
            data[start : start + 2**16].decode(errors="replace").lstrip()
        )
    except (ValueError, RecursionError):
        return None
    if not isinstance(record, dict):
        return [type(item) for item in record[:1]] if isinstance(record, list) else None
    return (deeds, roles_named(record)) if (deeds := best_fits(DEEDS, list(record))) else set(record)


def _refuse_like_list(name: str, kind: object, around: bytes) -> None:
    """Only one list is read, so another of the same records would be lost without a word."""
    for other in islice(re.finditer(rb'"([^"\\]{0,200})"\s*:\s*\[(?=\s*[\[{])', around), _LISTS_EXAMINED):
        if kind is not None and _kind_at(around, other.end()) == kind:
            raise InputError(
                f"{name} holds several lists of records, such as {quoted(other[1].decode())}. "
                "Save them as one list, or as a file each."
            )


def _cut_records(
    name: str, chunks: Iterator[bytes], line: int, check_rest: Callable[[bytes], None] | None
) -> Iterator[pl.DataFrame]:
    """Records that span lines or share one. If they are in a list, `check_rest` gets what follows it."""
    rest = b""
    for chunk in chunks:
        data = rest + chunk
        positions, opens, depths = brackets_of(data)
        _check_depths(name, depths)
        closing = np.flatnonzero(depths < 0)
        within = slice(closing[0] if len(closing) else None)
        ends = positions[within][depths[within] == 0] + 1
        starts = positions[within][opens[within] & (depths[within] == 1)][: len(ends)]
        if len(ends):
            yield _as_rows(data, starts, ends, line)
        done = int(positions[closing[0]] + 1 if len(closing) else ends[-1] if len(ends) else 0)
        line, rest = line + count_lines(data[:done]), data[done:]
        if len(closing):
            if not check_rest or re.match(rb"\s*[\[{]", rest):
                raise InputError(f"{name}, line {line:,}: more follows the end of the JSON list.")
            check_rest(rest + next(chunks, b""))
            return
        check_length(name, len(rest), line)
    if check_rest or rest.strip(b" \t\n,`"):
        raise InputError(
            f"{name} is truncated or is not valid JSON: what starts on line {line:,} never ends."
        )


def _as_rows(data: bytes, starts: np.ndarray, ends: np.ndarray, first_line: int) -> pl.DataFrame:
    """Whatever stands between two records becomes a row too, so that a stray value is rejected, not lost."""
    cuts = np.column_stack([starts, ends]).ravel()
    on_one_line = np.frombuffer(data[: ends[-1]].replace(b"\n", b" "), np.uint8)
    pieces = lines_of(Block(np.insert(on_one_line, cuts, ord("\n")).tobytes(), 0, len(cuts)))
    pieces = pieces.filter(pl.col(TEXT).str.strip_chars(", \t") != "")
    lines = first_line + np.searchsorted(line_ends(data), np.append(0, cuts)[pieces[LINE].to_numpy()])
    return pieces.with_columns(pl.Series(LINE, lines, pl.UInt32))


def is_json(head: bytes) -> bool:
    """`[2026-03-01 10:00] Open` and `{guid},Open` start as JSON does, and are not."""
    return bool(re.match(PREAMBLE + rb"""(?:\{\s*["'}]|\[\s*(?:["\[\]{]|-?[\d.]+\s*[,\]]))""", head))


def load(record: str | None) -> object:
    """The record's value, or None if it is not JSON. Numbers that JSON lacks, such as NaN, are null."""
    try:
        return json.loads((record or "").rstrip(","), parse_constant=lambda _: None, strict=False)
    except (ValueError, RecursionError):
        return None
