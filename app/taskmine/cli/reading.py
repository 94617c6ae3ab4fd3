"""Reading a log for a command, and telling the user how that went."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from taskmine.cli.terminal import progress_bar, say
from taskmine.reading import ReadingOptions, read_with_report

if TYPE_CHECKING:
    from taskmine.reading.report import Reading


def read_log(logs: Sequence[Path], options: ReadingOptions) -> Reading:
    with progress_bar() as progress:
        reading = read_with_report(list(logs), options, progress)
    log, rows = reading.log, reading.rows
    left_out = [
        f"{count:,} {kind}"
        for kind in ("duplicate", "filtered", "rejected")
        if (count := getattr(rows, kind))
    ]
    say(
        f"Read {len(log):,} sessions, {len(log.events):,} events and {len(log.operations):,} operations."
        + (f" Rows left out: {', '.join(left_out)}." if left_out else "")
    )
    for hint in reading.hints:
        say(f"Hint: {hint.message} {hint.option}")
    return reading
