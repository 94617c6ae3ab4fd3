"""What people say of patterns: ratings, names, merges and dismissals. Each outlives its run."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Row, delete, select
from sqlalchemy.orm import Session

from taskmine.errors import ConflictError, InputError
from taskmine.runs.entries import Curation, Entry
from taskmine.store.database import upsert
from taskmine.store.tables.accounts import Person
from taskmine.store.tables.base import now
from taskmine.store.tables.runs import Choice, Rating


def rate(db: Session, entry: Entry, person: Person, value: int, reason: str | None) -> None:
    """A person has one rating of a pattern. A reason of None leaves the last one."""
    values = {"value": value, "updated_at": now()} | ({} if reason is None else {"reason": reason})
    upsert(db, Rating, _identity(entry) | {"person_id": person.id}, values)


def withdraw_rating(db: Session, entry: Entry, person: Person) -> None:
    db.execute(delete(Rating).filter_by(**_identity(entry), person_id=person.id))


def ratings_of(db: Session, entry: Entry) -> Sequence[Row[int, str, datetime, int, str]]:
    query = select(
        Rating.value, Rating.reason, Rating.updated_at, Rating.person_id, Person.name.label("person")
    )
    query = query.select_from(Rating).filter_by(**_identity(entry)).join(Person)
    return db.execute(query.order_by(Rating.updated_at.desc())).all()


def set_name(db: Session, entry: Entry, name: str) -> None:
    upsert(db, Choice, _identity(entry), {"name": name})


def set_dismissed(db: Session, task: Entry, dismissed: bool) -> None:
    _must_be_tasks(task)
    upsert(db, Choice, _identity(task), {"dismissed": dismissed})


def merge(db: Session, task: Entry, target: Entry | None) -> None:
    """Fold a task into another, or with no target, let it stand alone again."""
    _must_be_tasks(task, target or task)
    if target and target.pattern.ranking_id != task.pattern.ranking_id:
        raise InputError("Only tasks of the same run can be merged.")
    if target and task.pattern.key in Curation(db, task.ranking).chain(target.pattern.key):
        raise ConflictError("A task cannot be merged into itself, or into one that was merged into it.")
    upsert(db, Choice, _identity(task), {"merged_into": target and target.pattern.key})


def _must_be_tasks(*entries: Entry) -> None:
    if not all(entry.is_task for entry in entries):
        raise InputError("Only entries of the task list can be merged or dismissed.")


def _identity(entry: Entry) -> dict[str, Any]:
    return {"dataset_id": entry.ranking.run.dataset_id, "key": entry.pattern.key}
