"""Making a report from the command line, whether or not a server is running."""

import time
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Engine, select
from sqlalchemy.orm import Session

from taskmine.analysis.sides import split_by
from taskmine.cli.database import opened_database
from taskmine.errors import InputError
from taskmine.insights.comparisons import RunSegment, start_comparison
from taskmine.insights.report import Contents, gather, render_report
from taskmine.jobs.worker import POLL_SECONDS, Worker, work_off
from taskmine.mining import MiningOptions
from taskmine.reading import ReadingOptions
from taskmine.runs.service import ready_log
from taskmine.server.intake import take_in
from taskmine.settings import load_settings
from taskmine.store.database import fetch, open_session
from taskmine.store.logs import load_log
from taskmine.store.tables.jobs import Job
from taskmine.store.tables.runs import Run


def report_on_log(
    logs: Sequence[Path], reading: ReadingOptions, mining: MiningOptions, by: Sequence[str], ids: bool
) -> str:
    """Mine the log in a database that is then thrown away."""
    with TemporaryDirectory() as scratch:
        settings = load_settings(home=Path(scratch), database_url=None)
        with opened_database(settings) as engine:
            with open_session(engine) as db:
                take_in(db, logs, reading, mining)
                work_off(engine, settings)
                if error := db.scalar(select(Job.error).where(Job.status == "failed")):
                    raise InputError(error)
                run_id = db.scalars(select(Run.id)).one()
            _ask(engine, run_id, by)
            work_off(engine, settings)
            return _render(engine, run_id, ids)


def report_on_run(run_id: int, by: Sequence[str], ids: bool) -> str:
    settings = load_settings()
    with opened_database(settings, create=False) as engine:
        if _ask(engine, run_id, by).waiting_for:
            # The queue is shared with any running server, so this joins it as one more worker.
            with Worker(engine, settings).in_background():
                while _ask(engine, run_id, ()).waiting_for:
                    time.sleep(POLL_SECONDS)
        return _render(engine, run_id, ids)


def _ask(engine: Engine, run_id: int, by: Sequence[str]) -> Contents:
    with open_session(engine) as db:
        run = fetch(db, Run, run_id)
        for attribute in by:
            _compare_by(db, run, attribute)
        return gather(db, run)


def _compare_by(db: Session, run: Run, attribute: str) -> None:
    pairs = split_by(load_log(db, ready_log(run)), attribute)
    for a, b in pairs:
        start_comparison(db, run, RunSegment(**asdict(a)), RunSegment(**asdict(b)), among=len(pairs))


def _render(engine: Engine, run_id: int, ids: bool) -> str:
    with open_session(engine) as db:
        return render_report(db, gather(db, fetch(db, Run, run_id)), ids=ids)
