"""Writing to the terminal. Results go to standard output; progress and messages to standard error."""

import json
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from taskmine.progress import Progress, silent

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def plain(text: object) -> str:
    """A log's text must not be able to move the cursor or retitle the window."""
    return _CONTROL_CHARACTERS.sub(lambda found: ascii(found[0])[1:-1], str(text))


def say(message: str) -> None:
    print(plain(message), file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    print(json.dumps(value))


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Figures are aligned to the right. The last column is text, which wraps on a terminal."""
    from shutil import get_terminal_size
    from textwrap import fill

    lines = [[plain(cell).replace("\n", "\\n") for cell in row] for row in (header, *rows)]
    widths = [max(len(line[column]) for line in lines) for column in range(len(header) - 1)]
    for *figures, text in lines:
        start = "".join(f"{cell:>{width}}  " for cell, width in zip(figures, widths, strict=True))
        if sys.stdout.isatty():
            columns = max(get_terminal_size().columns, len(start) + 30)
            print(fill(text, columns, initial_indent=start, subsequent_indent=" " * len(start)) or start)
        else:
            print(start + text)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import progress as bars
    from rich.console import Console

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TimeElapsedColumn(),
    )
    with bars.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=1.001)  # Never quite complete, or its clock would stop.
        yield lambda stage, fraction: bar.update(task, description=plain(stage), completed=fraction)
