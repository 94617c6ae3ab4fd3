"""Runs, their rankings and patterns, and what people say of those."""

from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger, ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, joinedload, mapped_column, relationship

from taskmine.store.tables.base import FRESH_IDS, Base, Staged, belongs_to, now
from taskmine.store.tables.datasets import Dataset, StoredLog
from taskmine.store.tables.jobs import Job


class Run(Base):
    __tablename__ = "runs"
    __table_args__ = FRESH_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    dataset_id: Mapped[int] = belongs_to("datasets.id")
    job_id: Mapped[int] = mapped_column(ForeignKey("jobs.id"))  # The latest one.
    log_id: Mapped[int | None] = belongs_to("logs.id")  # Set once the recipe has been applied.
    recipe: Mapped[dict[str, Any]]
    segment: Mapped[dict[str, Any] | None]
    options: Mapped[dict[str, Any]]
    created_at: Mapped[datetime] = mapped_column(default=now)

    dataset: Mapped[Dataset] = relationship()
    job: Mapped[Job] = relationship(lazy="joined")
    log: Mapped[StoredLog | None] = relationship()
    rankings: Mapped[list["Ranking"]] = relationship(
        primaryjoin="and_(Ranking.run_id == Run.id, Ranking.staged_by.is_(None))",
        order_by="Ranking.id",
        viewonly=True,
        lazy="selectin",
    )

    @classmethod
    def companions(cls) -> tuple[Any, ...]:
        return joinedload(cls.dataset), joinedload(cls.log), joinedload(cls.rankings)

    @property
    def status(self) -> str:
        return self.job.status

    def ranking(self, method: str) -> "Ranking | None":
        return next((ranking for ranking in self.rankings if ranking.method == method), None)


class Ranking(Staged, Base):
    """One method's result in a run."""

    __tablename__ = "rankings"
    __table_args__ = FRESH_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    run_id: Mapped[int] = belongs_to("runs.id")
    log_id: Mapped[int] = belongs_to("logs.id")
    method: Mapped[str]
    options: Mapped[dict[str, Any]]
    listed: Mapped[int]  # How many patterns.
    # The sessions that were counted: more than the log's if it is a sample.
    sessions: Mapped[int] = mapped_column(BigInteger)
    min_support: Mapped[int | None] = mapped_column(BigInteger)
    complete: Mapped[bool]
    notes: Mapped[list[str]]
    details: Mapped[dict[str, Any]]  # A task list's background and explained share.

    run: Mapped[Run] = relationship(viewonly=True)
    log: Mapped[StoredLog] = relationship()

    @classmethod
    def companions(cls) -> tuple[Any, ...]:
        return joinedload(cls.log), joinedload(cls.run).joinedload(Run.dataset)


class StoredPattern(Base):
    __tablename__ = "patterns"
    __table_args__ = (Index(None, "ranking_id", "position"), UniqueConstraint("ranking_id", "key"), FRESH_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    ranking_id: Mapped[int] = belongs_to("rankings.id", index=False)
    position: Mapped[int | None]  # From 0, in list order. None, as is its rank, for a set that was typed in.
    rank: Mapped[int | None]
    key: Mapped[str]  # See runs.keys.
    operations: Mapped[list[str]]
    size: Mapped[int]
    score: Mapped[float | None]
    support: Mapped[int] = mapped_column(BigInteger)
    details: Mapped[dict[str, Any]]  # The fields that a Task adds to a Pattern.
    codes: Mapped[str] = mapped_column(deferred=True)  # ",3,17,", for exact filters.
    words: Mapped[str] = mapped_column(deferred=True)  # Case-folded names, for search.

    ranking: Mapped[Ranking] = relationship()

    @property
    def steps(self) -> list[str]:
        """Its operations as they are shown: a task's in their usual order."""
        return self.details.get("steps") or self.operations

    @classmethod
    def companions(cls) -> tuple[Any, ...]:
        return (joinedload(cls.ranking).options(*Ranking.companions()),)

    @classmethod
    def noun(cls) -> str:
        return "pattern"


class Digest(Base):
    """What a pattern's page needs from the whole log, worked out once."""

    __tablename__ = "digests"

    pattern_id: Mapped[int] = belongs_to("patterns.id", primary_key=True)
    merged: Mapped[str] = mapped_column(primary_key=True)  # The positions of the tasks merged into it.
    figures: Mapped[dict[str, Any]]
    sample: Mapped[bytes]  # Packed: step, outliers. See runs.digests.
    anatomy: Mapped[dict[str, Any] | None]
    support: Mapped[bytes | None] = mapped_column(deferred=True)  # As `sample`, unless that holds them all.


class OccurrenceBlock(Base):
    """A task list's occurrences in the log block of the same number."""

    __tablename__ = "occurrence_blocks"

    ranking_id: Mapped[int] = belongs_to("rankings.id", primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    occurrences: Mapped[bytes]  # Packed: task, start, stop.


class Choice(Base):
    """An analyst's word on a pattern. Keyed on the dataset, so that it outlives runs."""

    __tablename__ = "choices"

    dataset_id: Mapped[int] = belongs_to("datasets.id", primary_key=True)
    key: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(default="")
    dismissed: Mapped[bool] = mapped_column(default=False)
    merged_into: Mapped[str | None]  # Another task's key.


class Rating(Base):
    """A rating made while browsing. A study keeps its own, so these never enter a blind one."""

    __tablename__ = "ratings"

    dataset_id: Mapped[int] = belongs_to("datasets.id", primary_key=True)
    key: Mapped[str] = mapped_column(primary_key=True)
    person_id: Mapped[int] = belongs_to("people.id", primary_key=True)
    value: Mapped[int]
    reason: Mapped[str] = mapped_column(default="")
    updated_at: Mapped[datetime] = mapped_column(default=now)
