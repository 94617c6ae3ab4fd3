"""A worker claims jobs, hands them to its process, and watches over their leases and limits."""

import logging
import time
from threading import Event

from sqlalchemy import Engine
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Session

from taskmine.jobs import queue
from taskmine.jobs.process import JobProcess
from taskmine.jobs.sweep import sweep
from taskmine.jobs.work import execute
from taskmine.progress import silent
from taskmine.settings import Settings
from taskmine.store.database import open_session

POLL_SECONDS = 0.1
BEAT_SECONDS = 0.4
SWEEP_SECONDS = 30.0

logger = logging.getLogger(__name__)


class Worker:
    def __init__(self, engine: Engine, settings: Settings) -> None:
        self.engine = engine
        self.settings = settings
        self.stopping = Event()

    def run(self) -> None:
        """Work until `stopping` is set."""
        process = JobProcess(self.settings)
        next_sweep = 0.0
        while not self.stopping.wait(POLL_SECONDS):
            if not process.alive():
                process = JobProcess(self.settings)
            try:
                with open_session(self.engine) as db:
                    if job := queue.claim(db):
                        db.commit()
                        self._watch(db, process, job.id, str(job.lease))
                    if job or time.monotonic() > next_sweep:
                        sweep(db, self.settings)
                        next_sweep = time.monotonic() + SWEEP_SECONDS
            except SQLAlchemyError as error:
                logger.warning("The worker cannot reach the database, and will try again: %s", error)
                process.kill()
                self.stopping.wait(2)
        process.kill()

    def _watch(self, db: Session, process: JobProcess, job_id: int, lease: str) -> None:
        started = last_beat = time.monotonic()
        progress: dict[str, object] = {}
        try:
            process.begin(job_id, lease)
            while (report := process.report(POLL_SECONDS)) is not True:
                if report:
                    progress = {"stage": report[0], "fraction": min(max(report[1], 0.0), 1.0)}
                if time.monotonic() - last_beat < BEAT_SECONDS:
                    continue
                last_beat = time.monotonic()
                if self.stopping.is_set():
                    queue.release(db, lease, counts_as_attempt=False)
                elif reason := self._broken_limit(process, last_beat - started):
                    queue.end(db, queue.held(lease), "failed", error=reason)
                carries_on = queue.renew(db, lease, **progress)
                db.commit()
                if not carries_on:
                    if process.report(POLL_SECONDS) is not True:  # Unless it has only just finished.
                        process.kill()
                    return
        except (EOFError, OSError):
            process.kill()
            queue.release(db, lease, counts_as_attempt=True)
            db.commit()

    def _broken_limit(self, process: JobProcess, seconds: float) -> str | None:
        if seconds > self.settings.job_seconds:
            return f"It passed the time limit of {self.settings.job_seconds:g} s (TASKMINE_JOB_SECONDS)."
        if process.megabytes() > self.settings.job_megabytes:
            return (
                f"It passed the memory limit of {self.settings.job_megabytes:,} MB (TASKMINE_JOB_MEGABYTES)."
            )
        return None


def work_off(engine: Engine, settings: Settings) -> None:
    """Run every waiting job in this process, with no limits and no progress."""
    with open_session(engine) as db:
        while job := queue.claim(db):
            db.commit()
            execute(engine, settings, job.id, str(job.lease), silent)
        sweep(db, settings)
