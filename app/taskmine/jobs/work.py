"""Running one job, and what its handler is given."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from inspect import get_annotations
from pkgutil import resolve_name
from typing import Any, Literal

from sqlalchemy import Engine, select
from sqlalchemy.orm import Session

from taskmine.errors import TaskmineError
from taskmine.jobs import queue
from taskmine.jobs.sweep import remove_upload
from taskmine.progress import Progress
from taskmine.settings import Settings
from taskmine.store.database import open_session
from taskmine.store.outages import DISK_FULL, OUT_OF_REACH, outage
from taskmine.store.tables.base import Staged
from taskmine.store.tables.jobs import Job

logger = logging.getLogger(__name__)


class LeaseLostError(Exception):
    """The job was cancelled, or another worker has it now."""


@dataclass(frozen=True)
class Work:
    """A handler may run again after a crash, so it shows results only in `publishing` or `finishing`."""

    db: Session
    settings: Settings
    lease: str
    progress: Progress

    @contextmanager
    def publishing(self, *staged: Staged) -> Iterator[None]:
        """One transaction that reveals the staged rows, and commits only while the lease holds."""
        if not queue.renew(self.db, self.lease):
            raise LeaseLostError
        for row in staged:
            row.staged_by = None
        yield
        self.db.commit()

    @contextmanager
    def finishing(self, *staged: Staged) -> Iterator[dict[str, Any]]:
        """`publishing` that also ends the job. Fill the dictionary with its result."""
        result: dict[str, Any] = {}
        with self.publishing(*staged):
            yield result
            queue.end(self.db, queue.held(self.lease), "done", fraction=1.0, stage="Done", result=result)


@dataclass(frozen=True)
class Outcome:
    """How an attempt ended. "queued" asks for another."""

    status: Literal["done", "failed", "queued"]
    error: str | None = None


def execute(engine: Engine, settings: Settings, job_id: int, lease: str, progress: Progress) -> Outcome:
    try:
        with open_session(engine) as db:
            job = db.get_one(Job, job_id)
            _handler_of(job)(Work(db, settings, lease, progress), **job.payload)
            if db.in_transaction() and queue.renew(db, lease):
                db.commit()
    except LeaseLostError:
        return Outcome("queued")
    except Exception as error:
        return _outcome_of(error, job_id)
    return Outcome("done")


def settle(db: Session, settings: Settings, lease: str, outcome: Outcome) -> None:
    """Record an outcome, unless the job has ended already or is another worker's by now."""
    if outcome.status == "queued":
        queue.release(db, lease, counts_as_attempt=True)
    elif outcome.status == "done":
        queue.end(db, queue.held(lease), "done", fraction=1.0, stage="Done")
    else:
        upload = db.scalar(select(Job.upload).where(queue.held(lease)))
        failed = queue.end(db, queue.held(lease), "failed", error=outcome.error)
        if failed and upload and outcome.error == DISK_FULL:
            remove_upload(settings, upload)  # It makes room for the commit.
    db.commit()


def _handler_of(job: Job) -> Callable[..., None]:
    handler: Callable[..., None] = resolve_name(job.handler)
    if Work not in get_annotations(handler).values():  # A restored backup could name any function.
        raise TypeError(f"{job.handler} is not a job's handler.")
    return handler


def _outcome_of(error: Exception, job_id: int) -> Outcome:
    if (trouble := outage(error)) == OUT_OF_REACH:
        logger.warning("Job %d lost the database: %s", job_id, error)
        return Outcome("queued")
    if trouble or isinstance(error, TaskmineError):
        return Outcome("failed", trouble or str(error))
    if isinstance(error, MemoryError):
        return Outcome("failed", "The machine ran out of memory.")
    logger.error("Job %d failed", job_id, exc_info=error)
    kind = type(error).__name__
    return Outcome("failed", f"Something unexpected went wrong ({kind}). The server's log has the details.")
