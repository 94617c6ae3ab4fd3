"""What the commands that run on Spark share."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from taskmine import spark
from taskmine.cli.reading import tell, tell_hints
from taskmine.cli.terminal import progress_bar, say
from taskmine.errors import InputError
from taskmine.mining import MiningOptions, Result
from taskmine.reading import ReadingOptions

if TYPE_CHECKING:
    from taskmine.spark.log import SparkLog

MASTER = typer.Option(
    "--spark", metavar="MASTER", help="Run on Spark: 'local[*]', spark://HOST:7077 or yarn."
)
# Text, since a Path would turn hdfs://host into hdfs:/host.
Addresses = Annotated[
    list[str],
    typer.Argument(metavar="LOG...", help="Files or folders, read as one log. With --spark, also URLs."),
]
Labelled = Annotated[
    str | None,
    typer.Option(
        metavar="FOLDER", help="With --spark: write every event with its task to this new Parquet folder."
    ),
]


@contextmanager
def read_on_spark(
    master: str, logs: Sequence[str], reading: ReadingOptions, sampling: spark.Sampling, labelled: str | None
) -> Iterator[SparkLog]:
    with spark.started_for_one_job(master) as context, spark.naming_failures():
        from taskmine.spark.listing import Hadoop

        if labelled is not None and Hadoop(context).exists(labelled):
            raise InputError(f"--labelled: {labelled} exists already. Name a new folder.")
        with progress_bar() as progress:
            log = spark.read(list(logs), progress=progress, **asdict(reading), **asdict(sampling))
        with log:
            tell(log.reading, reading, len(log), len(log.census.operations))
            tell_hints(log.reading)
            yield log


def mine_on_spark(log: SparkLog, options: MiningOptions, labelled: str | None) -> Result:
    from taskmine.mining.tasks import TaskList

    with progress_bar() as progress:
        result = spark.mine(log, progress=progress, **asdict(options))
        if labelled is None or not isinstance(result, TaskList):
            return result
        progress("Writing the labelled log", 0.9)
        log.labelled(result).write.parquet(labelled)
    say(f"Wrote {log.census.events:,} events with their tasks to {labelled}.")
    return result
