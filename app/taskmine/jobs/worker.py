"""A worker claims jobs, hands them to its process, and watches over their leases and limits."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread

from sqlalchemy import Engine
from sqlalchemy.exc import SQLAlchemyError

from taskmine.jobs import queue
from taskmine.jobs.process import JobProcess, Report
from taskmine.jobs.sweep import sweep
from taskmine.jobs.work import Outcome, execute, settle
from taskmine.progress import silent
from taskmine.settings import Settings
from taskmine.store.database import open_session
from taskmine.store.outages import outage

POLL_SECONDS = 0.1
BEAT_SECONDS = 0.25
RENEW_SECONDS = 3.0
RETRY_SECONDS = 1.0
SWEEP_SECONDS = 30.0

logger = logging.getLogger(__name__)


class Worker:
    def __init__(
        self, engine: Engine, settings: Settings, on_beat: Callable[[], None] = lambda: None
    ) -> None:
        """`on_beat` is called whenever the worker has reached the database."""
        self.engine = engine
        self.settings = settings
        self.on_beat = on_beat
        self.stopping = Event()
        self._process: JobProcess | None = None
        self._next_sweep = 0.0
        self._trouble: str | None = None

    @contextmanager
    def in_background(self) -> Iterator[None]:
        """Work until the block ends. A job that is under way then goes back in the queue."""
        thread = Thread(target=self._run, name="worker")
        thread.start()
        try:
            yield
        finally:
            self.stopping.set()
            thread.join()

    def _run(self) -> None:
        while not self.stopping.is_set():
            try:
                if not self._take_a_job():
                    self.stopping.wait(POLL_SECONDS)
                self._trouble = None
            except Exception as error:  # Nothing may end a worker that is left running.
                self._complain(error)
                self.stopping.wait(RETRY_SECONDS)
        if self._process:
            self._process.kill()

    def _take_a_job(self) -> bool:
        if self._process is None or not self._process.alive():
            self._process = JobProcess(self.settings)
        with open_session(self.engine) as db:
            if time.monotonic() > self._next_sweep:
                self._next_sweep = time.monotonic() + SWEEP_SECONDS
                sweep(db, self.settings)
            job = queue.claim(db)
        self.on_beat()
        if job:
            self._next_sweep = 0.0
            self._see_through(self._process, job.id, str(job.lease))
        return job is not None

    def _see_through(self, process: JobProcess, job_id: int, lease: str) -> None:
        outcome = None
        try:
            process.begin(job_id, lease)
            outcome = self._watch(process, lease)
        finally:
            # What a big job leaves in memory must not count against the next one.
            if outcome is None or process.megabytes() > self.settings.job_megabytes / 4:
                process.kill()
        if outcome and outcome.status == "failed":  # With `serve LOG`, the terminal is where people look.
            logger.warning("Job %d failed: %r", job_id, outcome.error)
        while not self._recorded(lease, outcome) and not self.stopping.wait(RETRY_SECONDS):
            pass

    def _watch(self, process: JobProcess, lease: str) -> Outcome | None:
        """Follow a job to its end. None if it has to be stopped with nothing to tell."""
        started = renewed = time.monotonic()
        shown: Report | None = None
        while (outcome := process.outcome(BEAT_SECONDS)) is None and not self.stopping.is_set():
            if reason := self._broken_limit(process, time.monotonic() - started):
                process.kill()
                return Outcome("failed", reason)
            try:
                with open_session(self.engine) as db:
                    if not queue.is_held(db, lease):
                        return process.outcome(BEAT_SECONDS)  # If it has just finished, keep it warm.
                    if process.latest != shown or time.monotonic() - renewed > RENEW_SECONDS:
                        queue.renew(db, lease, **(process.latest._asdict() if process.latest else {}))
                        db.commit()
                        shown, renewed = process.latest, time.monotonic()
                self.on_beat()
            except SQLAlchemyError as error:  # The job carries on: its lease decides whether it may publish.
                self._complain(error)
        return outcome

    def _broken_limit(self, process: JobProcess, seconds: float) -> str | None:
        most_seconds, most_megabytes = self.settings.job_seconds, self.settings.job_megabytes
        if seconds > most_seconds:
            return f"It passed the time limit of {most_seconds:g} s (TASKMINE_JOB_SECONDS)."
        if process.megabytes() > most_megabytes:
            return f"It passed the memory limit of {most_megabytes:,} MB (TASKMINE_JOB_MEGABYTES)."
        return None

    def _recorded(self, lease: str, outcome: Outcome | None) -> bool:
        try:
            with open_session(self.engine) as db:
                if outcome:
                    settle(db, self.settings, lease, outcome)
                else:
                    queue.release(db, lease, counts_as_attempt=False)
                    db.commit()
        except SQLAlchemyError as error:
            self._complain(error)
            return False
        return True

    def _complain(self, error: Exception) -> None:
        """Once for each spell of trouble."""
        trouble = outage(error)
        if trouble is None:
            logger.error("The worker failed, and carries on", exc_info=error)
        elif trouble != self._trouble:
            logger.warning("The worker is waiting for the database: %s", getattr(error, "orig", error))
        self._trouble = trouble


def work_off(engine: Engine, settings: Settings) -> None:
    """Run every waiting job in this process, with no limits and no progress."""
    with open_session(engine) as db:
        while job := queue.claim(db):
            settle(db, settings, str(job.lease), execute(engine, settings, job.id, str(job.lease), silent))
        sweep(db, settings)
