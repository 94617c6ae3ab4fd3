"""Running one job, and what its handler is given."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from sqlalchemy import Engine
from sqlalchemy.orm import Session

from taskmine.errors import TaskmineError
from taskmine.jobs import queue
from taskmine.progress import Progress
from taskmine.settings import Settings
from taskmine.store.database import open_session
from taskmine.store.tables.base import Staged
from taskmine.store.tables.jobs import Job

logger = logging.getLogger(__name__)


class LeaseLostError(Exception):
    """The job was cancelled, or another worker has it now."""


@dataclass(frozen=True)
class Work:
    """A handler may be run again after a crash, so it shows results only inside `publishing` or `finishing`."""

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


def execute(engine: Engine, settings: Settings, job_id: int, lease: str, progress: Progress) -> None:
    with open_session(engine) as db:
        try:
            job = db.get_one(Job, job_id)
            module, _, function = job.handler.removeprefix("taskmine.").partition(":")
            resolve_name(f"taskmine.{module}:{function}")(Work(db, settings, lease, progress), **job.payload)
            queue.end(db, queue.held(lease), "done", fraction=1.0, stage="Done")
        except LeaseLostError:
            db.rollback()
        except Exception as error:
            db.rollback()
            if queue.end(db, queue.held(lease), "failed", error=_reason(error)) and not isinstance(
                error, TaskmineError
            ):
                logger.exception("Job %d failed", job_id)
        db.commit()


def _reason(error: Exception) -> str:
    if isinstance(error, TaskmineError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The machine ran out of memory."
    return f"Something unexpected went wrong ({type(error).__name__}). The server's log has the details."
