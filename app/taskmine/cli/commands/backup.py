"""`taskmine backup` and `restore`"""

import signal
from pathlib import Path
from typing import Annotated

import typer

from taskmine.cli.app import command
from taskmine.cli.terminal import progress_bar, say


@command
def backup(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The file to write, such as taskmine.zip.")],
    replace: Annotated[bool, typer.Option("--replace", help="Replace an older backup.")] = False,
) -> None:
    """Save everything to one file, as it stands at one moment. The server can keep running."""
    from taskmine.cli.database import opened_database
    from taskmine.errors import InputError
    from taskmine.settings import load_settings
    from taskmine.store.backup import write_backup

    settings = load_settings()
    if file.exists() and not (replace and file.is_file()):
        raise InputError(f"{file} exists. Name a new file, or add --replace to replace an older backup.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Or a copy of the data would be left behind.
    with opened_database(settings, create=False) as engine, progress_bar() as progress:
        counts = write_backup(engine, settings, file, progress)
    say(f"Saved {_summary(counts)} to {file}.")


@command
def restore(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file that `taskmine backup` wrote.")],
    replace: Annotated[bool, typer.Option("--replace", help="Discard the data that is there now.")] = False,
) -> None:
    """Load a backup into SQLite or PostgreSQL, whole or not at all. The server can keep running."""
    from taskmine.cli.database import opened_database
    from taskmine.jobs.restore import restore_backup
    from taskmine.settings import load_settings

    settings = load_settings()
    with opened_database(settings) as engine, progress_bar() as progress:
        counts = restore_backup(engine, settings, file, replace=replace, progress=progress)
    say(f"Restored {_summary(counts)} from {file}. To sign in, run: taskmine login")


def _summary(counts: dict[str, int]) -> str:
    return f"{sum(counts.values()):,} rows (datasets: {counts['datasets']:,}, people: {counts['people']:,})"
