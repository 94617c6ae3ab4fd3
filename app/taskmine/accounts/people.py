"""Inviting and revoking people and tokens. The owner manages everybody; others, only their own tokens."""

from sqlalchemy import delete, select
from sqlalchemy.orm import Session, joinedload

from taskmine.accounts import service
from taskmine.errors import ConflictError, ForbiddenError, NotFoundError
from taskmine.store.database import fetch
from taskmine.store.tables.accounts import Credential, Person
from taskmine.store.tables.base import now
from taskmine.web.paging import Paging, Slice


def list_people(db: Session, paging: Paging) -> Slice[Person]:
    """The owner and analysts first, and the revoked last."""
    order = (Person.revoked_at.is_not(None), Person.role != "owner", Person.role, Person.id.desc())
    return paging.of_query(db, select(Person).order_by(*order))


def invite(db: Session, name: str, role: str) -> tuple[Person, str]:
    """A new person, and the path of their link."""
    person = service.add_person(db, name, role)
    return person, new_link(db, person)


def new_link(db: Session, person: Person) -> str:
    """Replace a person's links with one new one, which also lets a revoked person back in."""
    if person.role == "owner":
        raise ConflictError("The owner gets a link by running `taskmine login` on the server.")
    theirs = delete(Credential).where(Credential.person_id == person.id)
    db.execute(theirs if person.revoked_at else theirs.where(Credential.kind == "invitation"))
    person.revoked_at = None
    path = service.sign_in_path(db, person, "invitation")
    db.commit()
    return path


def revoke(db: Session, person: Person) -> None:
    """End a person's links, sign-ins and tokens. Their ratings stay."""
    if person.role == "owner":
        raise ConflictError("The owner cannot be revoked.")
    person.revoked_at = person.revoked_at or now()
    db.execute(delete(Credential).where(Credential.person_id == person.id))
    db.commit()


def list_tokens(db: Session, me: Person, paging: Paging) -> Slice[Credential]:
    query = select(Credential).where(Credential.kind == "token").options(joinedload(Credential.person))
    visible = query if me.role == "owner" else query.where(Credential.person_id == me.id)
    return paging.of_query(db, visible.order_by(Credential.id.desc()))


def create_token(db: Session, me: Person, label: str, person_id: int | None) -> tuple[Credential, str]:
    """A token that acts as this person, and its secret."""
    if person_id not in (None, me.id) and me.role != "owner":
        raise ForbiddenError("Only the owner can make a token for somebody else.")
    person = fetch(db, Person, me.id if person_id is None else person_id)
    if person.revoked_at:
        raise ConflictError(f"{person.name} has been revoked. Give them a new link first.")
    secret = service.issue(db, person, "token", label)
    db.commit()
    return db.scalars(select(Credential).where(Credential.digest == service.digest(secret))).one(), secret


def revoke_token(db: Session, me: Person, token_id: int) -> None:
    token = fetch(db, Credential, token_id)
    if token.kind != "token" or (me.role != "owner" and token.person_id != me.id):
        raise NotFoundError(f"There is no token {token_id}. It may have been deleted.")
    db.execute(delete(Credential).where(Credential.id == token.id))
    db.commit()
