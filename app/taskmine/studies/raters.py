"""Who rates in a study, and the links that bring them in."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, count

from sqlalchemy import ColumnElement, case, delete, exists, func, select, update
from sqlalchemy.orm import Session

from taskmine.accounts import service as accounts
from taskmine.errors import ConflictError, InputError, LimitError, NotFoundError, NotSignedInError
from taskmine.store.database import fetch, upsert
from taskmine.store.tables.accounts import Credential, Person
from taskmine.store.tables.base import now
from taskmine.store.tables.studies import Answer, Rater, Study
from taskmine.studies.requests import MOST_RATERS
from taskmine.web.paging import Paging, Slice

SIMULATED = "simulated"


@dataclass(frozen=True)
class Invitation:
    rater_id: int
    name: str
    link: str  # Only its digest is stored, so it cannot be shown again.


@dataclass(frozen=True)
class RaterProgress:
    id: int
    name: str
    source: str
    may_be_linked: bool
    rated: int
    skipped: int
    last_active: datetime | None


def invite(db: Session, study: Study, names: Sequence[str], address: str) -> list[Invitation]:
    if not (names := [name for name in names if name]):
        raise InputError("Give each rater's name, or any label that tells them apart.")
    taken = names_in(db, study, room_for=len(names))
    invitations = []
    for name in names:
        if name.casefold() in taken:
            raise ConflictError(f"There is already a rater called {name!r}. Make them a new link, or rename.")
        taken.add(name.casefold())
        person = accounts.add_person(db, name, "rater")
        rater = Rater(study_id=study.id, person_id=person.id, name=name, source="invited")
        db.add(rater)
        db.flush()
        invitations.append(_invitation(db, rater, person, address))
    db.commit()
    return invitations


def renew_link(db: Session, rater: Rater, address: str) -> Invitation:
    """A link to the same answers, for someone who has lost theirs. Their earlier links stop working."""
    person = db.get(Person, rater.person_id) if rater.person_id else None
    # A link to an analyst's or the owner's rater would sign its holder in with all of their rights.
    if person is None or person.role != "rater" or person.revoked_at:
        raise ConflictError("Only people who came by a link, and were not revoked, can be given a new one.")
    db.execute(delete(Credential).filter_by(person_id=person.id, kind="invitation"))
    invitation = _invitation(db, rater, person, address)
    db.commit()
    return invitation


def share(db: Session, study: Study, address: str) -> str:
    """A link for anybody, in place of the last one. Those who have joined stay."""
    secret = accounts.new_secret()
    study.link_digest = accounts.digest(secret)
    db.commit()
    return f"{address}/join/{secret}"


def stop_sharing(db: Session, study: Study) -> None:
    study.link_digest = None
    db.commit()


def shared_study(db: Session, secret: str) -> Study:
    study = db.scalar(select(Study).filter_by(link_digest=accounts.digest(secret)))
    if study is None:
        raise NotSignedInError("This link was replaced or switched off. Ask whoever sent it for a new one.")
    return study


def rater_for(db: Session, study: Study, person: Person) -> Rater | None:
    return db.scalar(select(Rater).filter_by(study_id=study.id, person_id=person.id))


def enrol(db: Session, study: Study, person: Person, name: str) -> Rater:
    """Add someone who came by the shared link, or an analyst, under a name that no other rater has."""
    taken = names_in(db, study, room_for=1)
    numbered = (f"{name or 'Visitor'} {number}" for number in count(2 if name else 1))
    name = next(each for each in chain([name], numbered) if each and each.casefold() not in taken)
    source = "analyst" if person.may_act_as("analyst") else "shared link"
    person.name = person.name or name
    upsert(db, Rater, {"study_id": study.id, "person_id": person.id}, {"name": name, "source": source})
    return db.scalars(select(Rater).filter_by(study_id=study.id, person_id=person.id)).one()


def names_in(db: Session, study: Study, *, room_for: int) -> set[str]:
    names = db.scalars(select(Rater.name).where(Rater.study_id == study.id, Rater.source != SIMULATED)).all()
    if len(names) + room_for > MOST_RATERS:
        raise LimitError(f"A study takes at most {MOST_RATERS:,} raters, and this one has {len(names):,}.")
    return {name.casefold() for name in names}


def fetch_rater(db: Session, study: Study, rater_id: int) -> Rater:
    rater = fetch(db, Rater, rater_id)
    if rater.study_id != study.id:
        raise NotFoundError(f"Study {study.id} has no rater {rater_id}.")
    return rater


def progress(db: Session, study: Study, paging: Paging) -> Slice[RaterProgress]:
    real = (Rater.study_id == study.id, Rater.source != SIMULATED)
    linkable = exists().where(
        Person.id == Rater.person_id, Person.role == "rater", Person.revoked_at.is_(None)
    )
    counts = (func.count(Answer.value), func.count(case((Answer.skipped, 1))), func.max(Answer.updated_at))
    query = select(Rater.id, Rater.name, Rater.source, linkable, *counts).outerjoin(Answer).where(*real)
    rows = db.execute(query.group_by(Rater.id).order_by(Rater.id).offset(paging.offset).limit(paging.limit))
    items = [RaterProgress(*row) for row in rows]
    return paging.holding(items, db.scalar(select(func.count()).where(*real)) or 0)


def remove(db: Session, which: ColumnElement[bool]) -> None:
    """Delete raters with their answers, and revoke the people who were here for nothing else."""
    people = db.scalars(delete(Rater).where(which).returning(Rater.person_id)).all()
    idle = (
        Person.role == "rater",
        ~exists().where(Rater.person_id == Person.id),
        Person.revoked_at.is_(None),
    )
    db.execute(update(Person).where(Person.id.in_(people), *idle).values(revoked_at=now()))


def _invitation(db: Session, rater: Rater, person: Person, address: str) -> Invitation:
    path = accounts.sign_in_path(db, person, "invitation")
    return Invitation(rater.id, rater.name, f"{address}{path}?then=/studies/{rater.study_id}/rate")
