"""Clearing away what ended jobs left behind."""

import shutil

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from taskmine.settings import Settings
from taskmine.store.tables.base import Base, Staged
from taskmine.store.tables.jobs import ACTIVE, Job


def sweep(db: Session, settings: Settings) -> None:
    """Delete rows that were staged under a lease that has ended, and the uploads of ended jobs."""
    live = select(Job.lease).where(Job.status == "running")
    for table in (mapper.class_ for mapper in Base.registry.mappers if issubclass(mapper.class_, Staged)):
        abandoned = (table.staged_by.is_not(None), table.staged_by.not_in(live))
        if db.scalar(select(table.staged_by).where(*abandoned).limit(1)):
            db.execute(delete(table).where(*abandoned))
            db.commit()
    for job in db.scalars(select(Job).where(Job.upload.is_not(None), Job.status.not_in(ACTIVE))).all():
        shutil.rmtree(settings.uploads / str(job.upload), ignore_errors=True)
        job.upload = None
    db.commit()
