"""Secrets are random, shown once, and stored only as digests."""

import hashlib
import secrets
from datetime import timedelta

from sqlalchemy import bindparam, delete, or_, select
from sqlalchemy.orm import Session, contains_eager

from taskmine.errors import NotSignedInError
from taskmine.settings import Settings
from taskmine.store.database import take_turn
from taskmine.store.tables.accounts import Credential, Person
from taskmine.store.tables.base import now

LIFETIMES = {"login": timedelta(hours=1), "cookie": timedelta(days=90)}
# An analyst's link opens every log, so it must not work for ever in a mailbox. A rater comes back by theirs.
ANALYST_INVITATION = timedelta(days=14)

_DEAD_LINK = "This link has been used, has expired or was revoked."
_OWNER = select(Person).where(Person.role == "owner").order_by(Person.id).limit(1)
_CREDENTIAL = (
    select(Credential)
    .join(Credential.person)
    .options(contains_eager(Credential.person))
    .where(Credential.digest == bindparam("digest"), Person.revoked_at.is_(None))
    .where(or_(Credential.expires_at.is_(None), Credential.expires_at > bindparam("now")))
)


def owner(db: Session) -> Person:
    """The one owner, made on first use."""
    if (person := db.scalar(_OWNER)) is None:
        take_turn(db.connection())
        person = db.scalar(_OWNER) or add_person(db, "Owner", "owner")
        db.commit()
    return person


def add_person(db: Session, name: str, role: str) -> Person:
    person = Person(name=name, role=role)
    db.add(person)
    db.flush()
    return person


def issue(db: Session, person: Person, kind: str, label: str = "") -> str:
    """A new secret for this person, which works once the caller commits."""
    secret = new_secret()
    lifetime = ANALYST_INVITATION if (kind, person.role) == ("invitation", "analyst") else LIFETIMES.get(kind)
    expiry = now() + lifetime if lifetime else None
    db.add(Credential(person_id=person.id, kind=kind, digest=digest(secret), label=label, expires_at=expiry))
    return secret


def sign_in_path(db: Session, person: Person, kind: str) -> str:
    """The path of a link that signs this person in: a `login` works once, an `invitation` many times."""
    return f"/signin/{issue(db, person, kind)}"


def find_link(db: Session, secret: str) -> Credential:
    if (link := _find(db, secret, ("login", "invitation"))) is None:
        raise NotSignedInError(_DEAD_LINK)
    return link


def redeem(db: Session, link: Credential) -> Person:
    spending = delete(Credential).where(Credential.id == link.id).returning(Credential.id)
    if link.kind == "login" and not db.scalar(spending):
        raise NotSignedInError(_DEAD_LINK)
    return link.person


def identify(db: Session, settings: Settings, *, token: str | None, cookie: str | None) -> Person | None:
    if token and settings.owner_token:
        expected = settings.owner_token.get_secret_value()
        if secrets.compare_digest(digest(token), digest(expected)):
            return owner(db)
    credential = _find(db, token, ("token",)) if token else _find(db, cookie, ("cookie",)) if cookie else None
    return credential.person if credential else None


def sign_out(db: Session, cookie: str) -> None:
    db.execute(delete(Credential).where(Credential.digest == digest(cookie), Credential.kind == "cookie"))
    db.commit()


def new_secret() -> str:
    return secrets.token_urlsafe(24)


def digest(secret: str) -> str:
    # No salt or stretching: 192 random bits cannot be guessed.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _find(db: Session, secret: str, kinds: tuple[str, ...]) -> Credential | None:
    found = db.scalar(_CREDENTIAL, {"digest": digest(secret), "now": now()})
    return found if found and found.kind in kinds else None
