"""People, and the secrets that let them in."""

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column, relationship

from taskmine.store.tables.base import FRESH_IDS, Base, belongs_to, now

ROLES = ("rater", "analyst", "owner")  # Each may do all that those before it may.


class Person(Base):
    __tablename__ = "people"
    __table_args__ = FRESH_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    role: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)
    revoked_at: Mapped[datetime | None]

    def may_act_as(self, role: str) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)


class Credential(Base):
    __tablename__ = "credentials"
    __table_args__ = FRESH_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    person_id: Mapped[int] = belongs_to("people.id")
    kind: Mapped[str]  # login (a link that works once), invitation (a link that lasts), cookie or token
    digest: Mapped[str] = mapped_column(unique=True)
    label: Mapped[str] = mapped_column(default="")
    created_at: Mapped[datetime] = mapped_column(default=now)
    expires_at: Mapped[datetime | None]

    person: Mapped[Person] = relationship()

    @classmethod
    def noun(cls) -> str:
        return "token"
