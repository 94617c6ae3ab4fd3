"""Rating studies. Each keeps its own copy of its patterns and ranks, and so outlives its run."""

from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger, ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from taskmine.store.tables.base import FRESH_IDS, Base, belongs_to, now
from taskmine.store.tables.datasets import Dataset, StoredLog


class Study(Base):
    __tablename__ = "studies"
    __table_args__ = FRESH_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    dataset_id: Mapped[int] = belongs_to("datasets.id")
    log_id: Mapped[int] = belongs_to("logs.id")
    run_id: Mapped[int | None] = mapped_column(ForeignKey("runs.id", ondelete="SET NULL"), index=True)
    title: Mapped[str]
    instructions: Mapped[str]
    k: Mapped[int]
    seed: Mapped[int]
    sessions_to_see: Mapped[int]
    patterns: Mapped[int]
    controls: Mapped[int]  # How many of the patterns were drawn at random.
    rankings: Mapped[list[Any]]  # Each one's method, and how many patterns it listed.
    notes: Mapped[list[str]]  # Where it falls short of what was asked for.
    link_digest: Mapped[str | None] = mapped_column(unique=True)  # Of the shared link's secret.
    created_at: Mapped[datetime] = mapped_column(default=now)
    closed_at: Mapped[datetime | None]

    dataset: Mapped[Dataset] = relationship()
    log: Mapped[StoredLog] = relationship()

    @property
    def closed(self) -> bool:
        return self.closed_at is not None

    @property
    def has_shared_link(self) -> bool:
        return self.link_digest is not None


class StudyPattern(Base):
    __tablename__ = "study_patterns"

    study_id: Mapped[int] = belongs_to("studies.id", primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)  # From 1, in order of operation names.
    key: Mapped[str]  # See runs.keys.
    operations: Mapped[list[str]]
    support: Mapped[int] = mapped_column(BigInteger)
    standings: Mapped[dict[str, Any]]  # By method, the fields of studies.design.Standing.
    sample: Mapped[list[Any]] = mapped_column(
        deferred=True
    )  # The positions in the log of the sessions that raters are shown.


class Rater(Base):
    __tablename__ = "raters"
    __table_args__ = (UniqueConstraint("study_id", "person_id"), FRESH_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    study_id: Mapped[int] = belongs_to("studies.id", index=False)
    # None for ratings that were imported or simulated.
    person_id: Mapped[int | None] = mapped_column(ForeignKey("people.id", ondelete="SET NULL"), index=True)
    name: Mapped[str]
    source: Mapped[str]  # invited, shared link, analyst, imported or simulated
    created_at: Mapped[datetime] = mapped_column(default=now)


class Answer(Base):
    """What one rater said of one pattern. Text may be there before a rating is."""

    __tablename__ = "answers"

    rater_id: Mapped[int] = belongs_to("raters.id", primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)  # The pattern's, in the rater's study.
    value: Mapped[int | None]
    skipped: Mapped[bool] = mapped_column(default=False)
    description: Mapped[str] = mapped_column(default="")
    reason: Mapped[str] = mapped_column(default="")
    sessions_seen: Mapped[int | None]  # None if the client did not say.
    updated_at: Mapped[datetime] = mapped_column(default=now)

    rater: Mapped[Rater] = relationship()
