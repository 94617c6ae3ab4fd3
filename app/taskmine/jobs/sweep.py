"""Clearing away what ended jobs and crashes left behind."""

import shutil
import time
from contextlib import suppress
from pathlib import Path

from sqlalchemy import and_, delete, select, update
from sqlalchemy.orm import Session

from taskmine.settings import Settings
from taskmine.store.removal import give_back_space, remove_staged
from taskmine.store.tables.accounts import Credential
from taskmine.store.tables.base import now
from taskmine.store.tables.jobs import Job

UNCLAIMED_UPLOAD_SECONDS = 24 * 3600


def sweep(db: Session, settings: Settings) -> None:
    _sweep_uploads(db, settings)  # First, since a full disk needs room before rows can be deleted.
    live = select(Job.lease).where(Job.status == "running")
    if remove_staged(db, lambda table: and_(table.staged_by.is_not(None), table.staged_by.not_in(live))):
        give_back_space(db)
    if db.scalar(select(Credential.id).where(Credential.expires_at < now()).limit(1)):
        db.execute(delete(Credential).where(Credential.expires_at < now()))
    db.commit()


def remove_upload(settings: Settings, name: str) -> None:
    if Path(name).name == name and name not in ("", ".."):  # A restored backup could name anything.
        shutil.rmtree(settings.uploads / name, ignore_errors=True)


def _sweep_uploads(db: Session, settings: Settings) -> None:
    """Remove those of ended jobs, and old ones that no job names."""
    jobs = db.scalars(
        select(Job).where(Job.upload.is_not(None)).execution_options(populate_existing=True)
    ).all()
    ended = [job for job in jobs if not job.active]
    spent = {job.upload for job in ended if job.status == "done" or not job.upload_outlives_failure}
    for name in spent.union(_old_uploads(settings)) - {job.upload for job in jobs if job.active}:
        remove_upload(settings, str(name))
    if ended:
        db.execute(update(Job).where(Job.id.in_(job.id for job in ended)).values(upload=None))
    db.commit()


def _old_uploads(settings: Settings) -> list[str]:
    names = []
    for folder in settings.uploads.glob("*"):
        with suppress(FileNotFoundError):
            if time.time() - folder.stat().st_mtime > UNCLAIMED_UPLOAD_SECONDS:
                names.append(folder.name)
    return names
