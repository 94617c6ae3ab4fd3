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
KEPT_DYING = f"Its worker died or lost the database {ATTEMPTS} times. The machine may be short of memory."


def enqueue(
    db: Session,
    handler: Callable[..., None],
    payload: dict[str, Any],
    *,
    title: str,
    dataset_id: int | None = None,
    upload: str | None = None,
    upload_outlives_failure: bool = False,
) -> Job:
    """Have a worker call `handler(work, **payload)` once the caller commits."""
    name = f"{handler.__module__}:{handler.__name__}"
    job = Job(handler=name, payload=payload, title=title, dataset_id=dataset_id, upload=upload)
    job.upload_outlives_failure = upload_outlives_failure
    db.add(job)
    db.flush()
    return job


def claim(db: Session) -> Job | None:
    """Lease the oldest job that is waiting, or whose worker has gone silent."""
    free = or_(Job.status == "queued", and_(Job.status == "running", Job.lease_until < now()))
    while oldest := db.execute(select(Job.id, Job.attempts).where(free).order_by(Job.id).limit(1)).first():
        job_id, attempts = oldest
        this = and_(Job.id == job_id, Job.attempts == attempts, free)
        if attempts >= ATTEMPTS:
            end(db, this, "failed", error=KEPT_DYING)
            db.commit()
            continue
        lease = {"lease": token_hex(16), "lease_until": now() + LEASE, "attempts": attempts + 1}
        won = _change(db, this, status="running", stage="Starting", fraction=0.0, **lease)
        job = db.get(Job, job_id, populate_existing=True) if won else None
        db.commit()
        if job:
            return job
    db.rollback()
    return None


def held(lease: str) -> ColumnElement[bool]:
    return and_(Job.status == "running", Job.lease == lease)


def is_held(db: Session, lease: str) -> bool:
    return db.scalar(select(Job.id).where(held(lease))) is not None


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
    cancel_all(db, Job.id == job.id)
    db.commit()
    db.refresh(job)


def cancel_all(db: Session, which: ColumnElement[bool]) -> bool:
    """Stop these jobs once the caller commits. True if there were any."""
    return end(db, and_(which, Job.status.in_(ACTIVE)), "cancelled")


def _change(db: Session, which: ColumnElement[bool], **values: Any) -> bool:
    statement = update(Job).where(which).values(**values).returning(Job.id)
    return bool(db.execute(statement, execution_options={"synchronize_session": False}).all())
