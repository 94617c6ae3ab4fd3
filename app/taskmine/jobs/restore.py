"""Putting a backup in the place of what a database holds, while workers and a server may be using it."""

import time
from pathlib import Path

from sqlalchemy import Engine, delete, func, select, text, update
from sqlalchemy.orm import Session

from taskmine.errors import ConflictError
from taskmine.jobs import queue
from taskmine.jobs.sweep import remove_upload
from taskmine.progress import Progress
from taskmine.settings import Settings
from taskmine.store.backup import copy_tables, opened_backup
from taskmine.store.database import is_sqlite, open_session, take_turn
from taskmine.store.removal import give_back_space
from taskmine.store.tables.accounts import Person
from taskmine.store.tables.base import Base
from taskmine.store.tables.datasets import Dataset
from taskmine.store.tables.jobs import ACTIVE, Job

CANCEL_SECONDS = 2


def restore_backup(
    engine: Engine, settings: Settings, file: Path, *, replace: bool, progress: Progress
) -> dict[str, int]:
    """One transaction, so readers see the old data until they see all of the new."""
    progress("Checking the backup", 0)
    with opened_backup(file, settings) as (source, uploads), open_session(engine) as db:
        _keep_writers_out(db, replace)
        old_uploads = set(db.scalars(select(Job.upload).where(Job.upload.is_not(None))))
        for table in reversed(Base.metadata.sorted_tables):
            db.execute(delete(table))
        counts = copy_tables(source, db.connection(), progress)
        db.execute(update(Job).where(Job.status == "running").values(status="queued", lease=None, attempts=0))
        _move_sequences_on(db)
        for folder in uploads.glob("*"):
            remove_upload(settings, folder.name)
            folder.rename(settings.uploads / folder.name)
            old_uploads.discard(folder.name)
        db.commit()
        for name in old_uploads:
            remove_upload(settings, str(name))
        give_back_space(db)
    return counts


def _keep_writers_out(db: Session, replace: bool) -> None:
    while True:
        take_turn(db.connection())
        if not is_sqlite(db.get_bind()):
            # Jobs first, as a worker does, or the two could deadlock.
            db.execute(text(f"LOCK TABLE jobs, {_table_names(db)} IN EXCLUSIVE MODE"))
        if not replace and _is_in_use(db):
            raise ConflictError("This database is in use. To discard all that it holds, add --replace.")
        if not db.scalar(select(Job.id).where(Job.status == "running").limit(1)):
            return
        # A job that ran on could add to rows of the backup that have the same ids as its own.
        queue.cancel_all(db, Job.status.in_(ACTIVE))
        db.commit()
        time.sleep(CANCEL_SECONDS)


def _table_names(db: Session) -> str:
    return ", ".join(map(db.get_bind().dialect.identifier_preparer.format_table, Base.metadata.sorted_tables))


def _is_in_use(db: Session) -> bool:
    signs = (
        select(Dataset.id),
        select(Person.id).where(Person.role != "owner"),
        select(Job.id).where(Job.status.in_(ACTIVE)),
    )
    return any(db.scalar(query.limit(1)) for query in signs)


def _move_sequences_on(db: Session) -> None:
    """New rows must get ids past both the restored ones and those that a running server has seen."""
    if is_sqlite(db.get_bind()):
        return
    for table in Base.metadata.sorted_tables:
        if (column := table.autoincrement_column) is not None:
            sequence = func.pg_get_serial_sequence(table.name, column.name)
            seen = func.pg_sequence_last_value(sequence)
            if largest := db.scalar(select(func.greatest(func.max(column), seen))):
                db.execute(select(func.setval(sequence, largest)))
