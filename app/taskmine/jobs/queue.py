"""Jobs are rows. Each change of state is one conditional update, so workers need no other lock."""

from collections.abc import Callable
from datetime import timedelta
from secrets import token_hex
from typing import Any

from sqlalchemy import ColumnElement, and_, or_, select, update
from sqlalchemy.orm import Session

from taskmine.store.tables.base import now
from taskmine.store.tables.jobs import ACTIVE, Job

LEASE = timedelta(seconds=15)
ATTEMPTS = 5


def enqueue(
    db: Session,
    handler: Callable[..., None],
    payload: dict[str, Any],
    *,
    title: str,
    dataset_id: int | None = None,
    upload: str | None = None,
) -> Job:
    """Have a worker call `handler(work, **payload)` once the caller commits."""
    name = f"{handler.__module__}:{handler.__name__}"
    job = Job(handler=name, payload=payload, title=title, dataset_id=dataset_id, upload=upload)
    db.add(job)
    db.flush()
    return job


def claim(db: Session) -> Job | None:
    """Lease the oldest job that is waiting, or whose worker has gone silent."""
    free = or_(Job.status == "queued", and_(Job.status == "running", Job.lease_until < now()))
    for job_id, attempts in db.execute(
        select(Job.id, Job.attempts).where(free).order_by(Job.id).limit(5)
    ).all():
        this = and_(Job.id == job_id, Job.attempts == attempts, free)
        if attempts >= ATTEMPTS:
            reason = f"Its worker died {ATTEMPTS} times. The machine may be short of memory."
            end(db, this, "failed", error=reason)
            db.commit()
            continue
        lease = {"lease": token_hex(16), "lease_until": now() + LEASE}
        won = _change(
            db, this, status="running", attempts=attempts + 1, stage="Starting", fraction=0.0, **lease
        )
        db.commit()
        if won:
            return db.get(Job, job_id, populate_existing=True)
    db.rollback()
    return None


def held(lease: str) -> ColumnElement[bool]:
    return and_(Job.status == "running", Job.lease == lease)


def renew(db: Session, lease: str, **progress: Any) -> bool:
    """Extend a lease. False once the job was cancelled or taken over."""
    return _change(db, held(lease), lease_until=now() + LEASE, **progress)


def attach(db: Session, lease: str, dataset_id: int) -> None:
    """Tie an import to the dataset that it made, so that both are deleted together."""
    _change(db, held(lease), dataset_id=dataset_id)


def release(db: Session, lease: str, *, counts_as_attempt: bool) -> None:
    """Put a job back for any worker."""
    attempts = Job.attempts if counts_as_attempt else Job.attempts - 1
    _change(db, held(lease), status="queued", lease=None, attempts=attempts, stage="Waiting for a worker")


def end(db: Session, which: ColumnElement[bool], status: str, **outcome: Any) -> bool:
    return _change(db, which, status=status, lease=None, finished_at=now(), **outcome)


def cancel(db: Session, job: Job) -> None:
    """Stop a job. One that has ended stays as it is."""
    end(db, and_(Job.id == job.id, Job.status.in_(ACTIVE)), "cancelled")
    db.commit()
    db.refresh(job)


def _change(db: Session, which: ColumnElement[bool], **values: Any) -> bool:
    statement = update(Job).where(which).values(**values).returning(Job.id)
    return bool(db.execute(statement, execution_options={"synchronize_session": False}).all())
