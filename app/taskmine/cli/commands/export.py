"""`taskmine export`"""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

import typer

from taskmine.cli.app import command
from taskmine.cli.reading import read_log
from taskmine.cli.usage import Output, RunId, SomeLogs, check_output, mined_usage, names_of, save
from taskmine.errors import InputError
from taskmine.mining import MiningOptions
from taskmine.reading import ReadingOptions

Table = Literal["events", "sessions"]
Format = Literal["csv", "parquet"]
FORMATS: dict[str, Format] = {".csv": "csv", ".parquet": "parquet"}


@command
def export(
    output: Output,
    reading: ReadingOptions,
    mining: MiningOptions,
    logs: SomeLogs = None,
    table: Annotated[Table, typer.Option(help="A row for each event, or for each session.")] = "events",
    run: RunId = None,
) -> None:
    """Write a log with its tasks, as .csv or .parquet. With --run and a LOG, find that run's tasks in it."""
    from taskmine.analysis import exports

    format, logs = FORMATS.get(output.suffix.lower()), logs or []
    if format is None:
        raise InputError("--output must end in .csv or .parquet.")
    check_output(output, logs)
    if run is not None:
        save(output, _with_stored_tasks(run, logs, reading, table, format))
    elif logs:
        usage = mined_usage(read_log(logs, reading).log, mining)
        save(output, exports.export(usage, names_of(usage), table, format))
    else:
        raise InputError("Give a log, or a stored run with --run.")


def _with_stored_tasks(
    run_id: int, logs: list[Path], reading: ReadingOptions, table: Table, format: Format
) -> Iterator[bytes]:
    from taskmine.cli.database import opened_database
    from taskmine.insights.downloads import export_run
    from taskmine.recipe import Recipe
    from taskmine.settings import load_settings
    from taskmine.store.database import fetch, open_session
    from taskmine.store.tables.runs import Run

    with opened_database(load_settings(), create=False) as engine, open_session(engine) as db:
        run = fetch(db, Run, run_id)
        if not logs:
            return export_run(db, run, table, format)
        # A log that is given no options of its own is read as the run's was.
        reading = ReadingOptions(**run.dataset.options) if reading == ReadingOptions() else reading
        cleaning = Recipe(drop=run.recipe["drop"], rename=run.recipe["rename"])
        return export_run(db, run, table, format, cleaning.apply(read_log(logs, reading).log))
