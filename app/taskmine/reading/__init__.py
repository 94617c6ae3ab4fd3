"""From files or frames to a `Log`. Importing this package loads neither polars nor numpy."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from taskmine.options import refuse_unknown
from taskmine.progress import Progress, silent
from taskmine.reading.options import ReadingOptions

if TYPE_CHECKING:
    from taskmine.log import Log
    from taskmine.reading.report import Reading

__all__ = ["ReadingOptions", "read", "read_with_report"]

# A path or folder, several of them, a mapping of display name to path, or a pandas or polars frame.
Source = Any


def read(source: Source, **options: Any) -> Log:
    """Read a log. The options are the fields of `ReadingOptions`.

    >>> import polars as pl
    >>> list(read(pl.DataFrame({"session": [1, 1, 2], "event": ["Open", "Crop", "Open"]})))
    [['Open', 'Crop'], ['Open']]
    """
    refuse_unknown(options, "reading", ReadingOptions)
    return read_with_report(source, ReadingOptions(**options)).log


def read_with_report(source: Source, options: ReadingOptions, progress: Progress = silent) -> Reading:
    """Read a log, and account for every row."""
    from taskmine.reading.pipeline import read_source

    return read_source(source, options, progress)
