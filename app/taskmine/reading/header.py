"""Finding the header among the first rows of a sheet or of delimited text, below any titles."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from taskmine.reading.names import plain, roles_named
from taskmine.reading.options import ReadingOptions

ROWS_SEARCHED = 100
_TIME = re.compile(r"(?!\D+[+-]\d\d?:\d\d\D*$)\s*(\d{10}|.{0,24}\d:\d\d)")  # But not `Time (GMT+05:30)`.
_NUMBER = re.compile(r"\s*\w?\d")


class Header(NamedTuple):
    row: int  # -1 if there is none, and columns go by number.
    cells: Sequence[str]
    evidence: int  # How many roles its names account for.


def find_header(rows: Sequence[Sequence[str]], options: ReadingOptions) -> Header:
    """The row that names the most roles or, failing that, the first one as wide as the table."""
    filled = [sum(1 for cell in row if cell.strip()) for row in rows]
    widths = Counter(count for count in filled if count)
    if not widths:
        return Header(0, (), 0)
    width = max(widths, key=lambda count: (widths[count], count))
    first_wide = next(index for index, count in enumerate(filled) if count >= width)
    named = {plain(name) for name in options.columns}
    # A header has rows below it.
    first_filled = next(index for index, count in enumerate(filled) if count)
    unknown = first_wide if any(filled[first_wide + 1 :]) else first_filled
    best = Header(unknown, rows[unknown], 0)
    for index, row in enumerate(rows):
        if best.evidence > 1 and filled[best.row] >= width and index > best.row + 1:
            break
        evidence = len(roles_named(row)) + 2 * len(named.intersection(map(plain, row)))
        # One usual name alone may be a title ("User: all") or a value ("page"), unless it heads the table.
        is_data = any(map((_TIME if index <= first_wide else _NUMBER).match, row))
        if evidence > best.evidence and (evidence > 1 or index == first_wide) and not is_data:
            best = Header(index, row, evidence)
    is_by_number = bool(named) and all(name.isdecimal() for name in named) and best.evidence < 2
    if is_by_number or (not best.evidence and any(map(_TIME.match, best.cells))):
        columns = max(map(len, rows))
        has_them_all = is_by_number and all(int(name[:9]) <= columns for name in named)
        return Header(-1, [""] * columns, int(has_them_all))
    return best
