"""`taskmine report`"""

from typing import Annotated

import typer

from taskmine.cli.app import command
from taskmine.cli.usage import Output, RunId, SomeLogs, check_output, save
from taskmine.errors import InputError
from taskmine.mining import MiningOptions
from taskmine.reading import ReadingOptions


@command
def report(
    output: Output,
    reading: ReadingOptions,
    mining: MiningOptions,
    logs: SomeLogs = None,
    run: RunId = None,
    by: Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="Add a comparison by it.")] = None,
    ids: Annotated[bool, typer.Option("--ids", help="Include user and session ids.")] = False,
) -> None:
    """Write one self-contained HTML report, on a log or on a stored run."""
    from taskmine.cli.offline import report_on_log, report_on_run

    if (run is None) == (not logs):
        raise InputError("Give either a log, or a stored run with --run.")
    check_output(output, logs or [])
    html = (
        report_on_log(logs, reading, mining, by or [], ids)
        if logs
        else report_on_run(run or 0, by or [], ids)
    )
    save(output, [html.encode()])
