"""A web server's access log, in the common or combined format of Apache and nginx."""

import re
from collections.abc import Iterable, Iterator

import polars as pl

from taskmine.reading.session_lines import lines_of
from taskmine.reading.table import FAULT, LINE, TEXT
from taskmine.reading.text import whole_lines

# The path stops before any query, which would give most requests a name of their own.
_REQUEST = (
    r"^(?:\S+:\d+ )?(?P<visitor>\S+) \S+ (?P<login>\S+) \[(?P<time>[^\]]+)\] "
    r'"(?P<method>[A-Z]+) (?P<path>[^ ?"]+)(?:[ ?](?:[^"\\]|\\.)*)?" (?P<status>\d{3})'
)


def looks_like_requests(lines: list[str]) -> bool:
    return 2 * sum(bool(re.match(_REQUEST, line)) for line in lines) > len(lines)


def read_requests(name: str, chunks: Iterable[bytes]) -> Iterator[pl.DataFrame]:
    is_malformed = pl.col("path").is_null()
    for block in whole_lines(name, chunks):
        rows = lines_of(block).select(LINE, TEXT, request=pl.col(TEXT).str.extract_groups(_REQUEST))
        yield rows.unnest("request").with_columns(
            pl.col("login").replace("-", None),
            pl.when(is_malformed).then(pl.lit("not a web request")).alias(FAULT),
            pl.when(is_malformed).then(TEXT).alias(TEXT),
        )
