"""Reading a log for a command, and telling the user how that went."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from taskmine.cli.terminal import progress_bar, say
from taskmine.reading import ReadingOptions, read_with_report

if TYPE_CHECKING:
    from taskmine.reading.report import Reading

_REJECTIONS_SHOWN = 3


def read_log(logs: Sequence[Path], options: ReadingOptions) -> Reading:
    with log_in_use(logs, options) as reading:
        return reading


@contextmanager
def log_in_use(logs: Sequence[Path], options: ReadingOptions) -> Iterator[Reading]:
    """The hints are found and told while the caller gets on with the log."""
    from concurrent.futures import ThreadPoolExecutor

    with progress_bar() as progress:
        reading = read_with_report(list(logs), options, progress)
    tell(reading, options, len(reading.log), len(reading.log.operations))
    with ThreadPoolExecutor(1) as meanwhile:
        told = meanwhile.submit(tell_hints, reading)
        yield reading
        told.result()


def tell(reading: Reading, options: ReadingOptions, session_count: int, operation_count: int) -> None:
    """The counts are given, since on Spark the reading's log is only a sample."""
    rows = reading.rows
    sizes = {"session": session_count, "event": rows.kept, "operation": operation_count}
    sessions, events, operations = (f"{size:,} {noun}{'s' * (size != 1)}" for noun, size in sizes.items())
    left_out = [
        f"{count:,} {kind}"
        for kind in ("duplicate", "filtered", "rejected")
        if (count := getattr(rows, kind))
    ]
    say(
        f"Read {sessions}, {events} and {operations}."
        + (f" Rows left out: {', '.join(left_out)}." if left_out else "")
    )
    roles = ", ".join(f"{role} from {column!r}" for role, column in reading.columns.items())
    is_cut = "time" in reading.columns and not reading.has_session_ids
    say(
        f"Read as {reading.format}: {roles}." + (f" Sessions end after {options.gap} idle." if is_cut else "")
    )
    for file, line, reason, text in reading.rejections.head(_REJECTIONS_SHOWN).rows():
        say(f"Rejected: {file}, line {line:,}: {reason}: {text[:100]!r}")
    if rows.rejected > _REJECTIONS_SHOWN:
        say("To get the other rejected rows, use `taskmine sessions` with --rejected FILE.")


def tell_hints(reading: Reading) -> None:
    for hint in reading.hints:
        say(f"Hint: {hint.advice}")
