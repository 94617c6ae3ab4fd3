"""What the commands that build on a task list share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from taskmine.cli.terminal import progress_bar, say
from taskmine.errors import InputError
from taskmine.mining import MiningOptions, mine

if TYPE_CHECKING:
    from taskmine.analysis.usage import Usage
    from taskmine.log import Log

SomeLogs = Annotated[
    list[Path] | None, typer.Argument(metavar="[LOG]...", help="Files or folders, read as one log.")
]
Output = Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The file to write.")]
RunId = Annotated[int | None, typer.Option("--run", metavar="N", help="Use this stored run's named tasks.")]


def mined_usage(log: Log, mining: MiningOptions) -> Usage:
    from taskmine.analysis.usage import Usage
    from taskmine.mining.tasks.model import TaskList

    if mining.method != "tasks":
        raise InputError("This works on the task list, so leave out --method.")
    with progress_bar() as progress:
        found = mine(log, progress=progress, **asdict(mining))
    assert isinstance(found, TaskList)
    for note in found.notes:
        say(note)
    return Usage(log, found.patterns, found.occurrences)


def names_of(usage: Usage) -> list[str]:
    return [", ".join(task.steps) for task in usage.tasks]


def check_output(path: Path, logs: Sequence[Path]) -> None:
    from taskmine.reading.files import list_files

    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"--output: cannot write a file at {path}.")
    files = list_files(logs).values() if logs and path.exists() else ()
    if any(log.exists() and path.samefile(log) for log in files):
        raise InputError(f"--output: {path} is the log itself. Choose another file.")


def save(path: Path, content: Iterable[bytes]) -> None:
    try:
        with path.open("wb") as file:
            file.writelines(content)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    say(f"Wrote {path}.")
