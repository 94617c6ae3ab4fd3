"""`taskmine worker`"""

import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from taskmine.cli.app import command
from taskmine.cli.terminal import say

Heartbeat = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Keep touching this file while healthy, for a health check."),
]


@command
def worker(heartbeat: Heartbeat = None) -> None:
    """Run one more worker. It needs the server's database and TASKMINE_HOME."""
    from taskmine.cli.database import opened_database, run_as_service
    from taskmine.jobs.worker import Worker
    from taskmine.settings import load_settings

    def touch() -> None:
        if heartbeat:
            with suppress(OSError):  # The health check will tell.
                heartbeat.touch()

    run_as_service()
    settings = load_settings()
    with opened_database(settings) as engine, Worker(engine, settings, touch).in_background():
        say("The worker is waiting for jobs. Ctrl-C stops it.")
        with suppress(KeyboardInterrupt):
            while True:
                time.sleep(3600)
