"""Finding the header among the first rows of a sheet or of delimited text, below any titles."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from taskmine.reading.names import plain, roles_named
from taskmine.reading.options import ReadingOptions

ROWS_SEARCHED = 100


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
    best = Header(first_wide, rows[first_wide], 0)
    for index, row in enumerate(rows):
        if best.evidence > 1 and filled[best.row] >= width and index > best.row + 1:
            break
        evidence = len(roles_named(row)) + 2 * len(named.intersection(map(plain, row)))
        # One usual name alone may be a title ("User: all") or a value ("page"), unless it heads the table.
        if evidence > best.evidence and (evidence > 1 or index == first_wide):
            best = Header(index, row, evidence)
    if named and all(name.isdecimal() for name in named) and best.evidence < 2:
        columns = max(map(len, rows))
        return Header(-1, [""] * columns, int(all(int(name[:9]) <= columns for name in named)))
    return best
