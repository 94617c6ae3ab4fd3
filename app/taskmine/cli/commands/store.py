"""`taskmine store`"""

from dataclasses import asdict
from typing import Annotated

from taskmine.cli.app import command
from taskmine.cli.spark import MASTER, Addresses, Labelled, mine_on_spark, read_on_spark
from taskmine.cli.terminal import progress_bar, say
from taskmine.mining import MiningOptions
from taskmine.reading import ReadingOptions
from taskmine.spark import Sampling


@command
def store(
    logs: Addresses,
    master: Annotated[str, MASTER],
    sampling: Sampling,
    reading: ReadingOptions,
    mining: MiningOptions,
    labelled: Labelled = None,
) -> None:
    """Mine a log on Spark, and store the run with a sample for the web app."""
    from taskmine.cli.database import opened_database
    from taskmine.datasets.importing import dataset_of, name_for
    from taskmine.runs.service import plan
    from taskmine.server.sampled import store_run
    from taskmine.settings import load_settings

    settings = load_settings()
    with opened_database(settings) as engine:  # First, so that a bad database wastes no cluster time.
        with read_on_spark(master, logs, reading, sampling, labelled) as log:
            results = [(options, mine_on_spark(log, options, labelled)) for options in plan(mining)]
        dataset = dataset_of(name_for(logs), logs, asdict(reading), log.reading)
        if len(log.sample) < len(log):
            dataset.report["sample_of"] = {
                "sessions": len(log),
                "events": log.census.events,
                "seed": log.seed,
            }
        with progress_bar() as progress:
            run_id = store_run(engine, settings, dataset, log.sample, mining, results, progress)
    for _, result in results:
        for note in result.notes:
            say(note)
    say("Stored the run. To browse it, run `taskmine serve` and open this page:")
    print(f"/runs/{run_id}")
