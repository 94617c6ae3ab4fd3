"""A server, a worker and a database as a team runs them, with a study open."""

import argparse
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl

from benchmarks.timing import print_table
from taskmine.cli.database import open_database
from taskmine.demo import photo_editor_log
from taskmine.log import Log
from tests.fixtures.app import settings_for
from tests.fixtures.browser import Server, until
from tests.fixtures.postgres import Postgres

DATABASES = ("sqlite", "postgresql")


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--database", choices=DATABASES, action="append", help="Unset: both.")
    return parser


def write_log(path: Path, sessions: int) -> Log:
    log = photo_editor_log(sessions, seed=8)
    owners = np.repeat(np.arange(len(log)), log.lengths)
    columns = {
        "user": log.users.gather(owners),
        "session": log.session_ids.gather(owners),
        "time": pl.Series(log.times).cast(pl.Datetime("us")),
        "event": pl.Series(log.operations).gather(log.events),
    }
    pl.DataFrame(columns).write_csv(path)
    return log


class Team:
    def __init__(self, home: Path, scratch: Path, postgres: Postgres | None) -> None:
        self.scratch, self.postgres = scratch, postgres
        self.settings = settings_for(home, postgres and postgres.new_database())
        self.server = Server(self.settings, "serve", "--no-worker")
        self.get = self.server.get

    def start_worker(self) -> None:
        command = [sys.executable, "-m", "taskmine", "worker"]
        self.worker = subprocess.Popen(command, env=self.server.environment)

    def post(self, path: str, **body: Any) -> Any:
        return self.server.owner.post(f"/api/v1{path}", json=body).raise_for_status().json()

    def upload(self, file: Path, path: str = "/datasets") -> Any:
        with file.open("rb") as content:
            return (
                self.server.owner.post(f"/api/v1{path}", files={"files": content}).raise_for_status().json()
            )

    def ended(self, job: dict[str, Any]) -> Any:
        return until(lambda: (latest := self.get(f"/jobs/{job['id']}"))["finished_at"] and latest, 900)

    def done(self, job: dict[str, Any]) -> Any:
        job = self.ended(job)
        assert job["status"] == "done", job["error"]
        return job["result"]

    def open_study(self) -> None:
        """Dataset 1, run 1 and study 1."""
        self.small_file = self.scratch / "small.csv"
        self.small_log = write_log(self.small_file, 1_000)
        self.done(self.upload(self.small_file))
        self.done(self.post("/runs", dataset_id=1))
        self.done(self.post("/studies", run_id=1, methods=["cohesion", "tasks"], k=40, controls=0))


@contextmanager
def running_team(database: str, disk: Path | None = None) -> Iterator[Team]:
    """With `disk`, the database and the uploads are kept there."""
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory()))
        postgres = stack.enter_context(Postgres(parent=disk)) if database == "postgresql" else None
        team = Team((disk or scratch) / "home", scratch, postgres)
        team.engine = open_database(team.settings)
        stack.callback(team.engine.dispose)
        team.start_worker()
        stack.callback(lambda: (team.worker.terminate(), team.worker.wait()))
        stack.enter_context(team.server)
        team.open_study()
        yield team


def print_columns(results: dict[str, dict[str, object]]) -> None:
    """A column for each database."""
    labels = dict.fromkeys(label for figures in results.values() for label in figures)
    rows = ([label, *(figures.get(label, "–") for figures in results.values())] for label in labels)
    print_table(["", *results], rows)
