"""From files or frames to a `Log`. Importing this package loads neither polars nor numpy."""

from __future__ import annotations

from dataclasses import fields
from typing import TYPE_CHECKING, Any

from taskmine.errors import InputError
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
    known = [field.name for field in fields(ReadingOptions)]
    if unknown := sorted(set(options) - set(known)):
        raise InputError(f"There is no reading option {unknown[0]!r}. The options: {', '.join(known)}.")
    return read_with_report(source, ReadingOptions(**options)).log


def read_with_report(source: Source, options: ReadingOptions, progress: Progress = silent) -> Reading:
    """Read a log, and account for every row."""
    from taskmine.reading.pipeline import read_source

    return read_source(source, options, progress)
