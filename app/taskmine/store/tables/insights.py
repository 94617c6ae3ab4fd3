"""Questions asked of a task list, their answers, and the sessions behind each figure."""

from typing import Any

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, joinedload, mapped_column, relationship

from taskmine.store.tables.base import FRESH_IDS, Base, belongs_to
from taskmine.store.tables.datasets import StoredLog
from taskmine.store.tables.jobs import Job
from taskmine.store.tables.runs import Ranking


class Insight(Base):
    """It is answered by a job, and answered again when tasks are merged or dismissed."""

    __tablename__ = "insights"
    __table_args__ = (UniqueConstraint("ranking_id", "key"), FRESH_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    ranking_id: Mapped[int] = belongs_to("rankings.id", index=False)
    job_id: Mapped[int] = mapped_column(ForeignKey("jobs.id"))  # The latest one.
    kind: Mapped[str]  # comparison, trends, flow or groups
    key: Mapped[str]  # A digest of the kind and the question.
    title: Mapped[str]
    question: Mapped[dict[str, Any]] = mapped_column(deferred=True)
    # A comparison with another dataset goes when that does.
    other_dataset_id: Mapped[int | None] = belongs_to("datasets.id")
    other_log_id: Mapped[int | None] = belongs_to("logs.id")
    tasks: Mapped[list[str] | None]  # The entries that the answer's task numbers stand for.
    answer: Mapped[dict[str, Any] | None] = mapped_column(deferred=True)
    members: Mapped[bytes | None] = mapped_column(deferred=True)  # Of user groups. Packed: user, group.

    ranking: Mapped[Ranking] = relationship()
    job: Mapped[Job] = relationship(lazy="joined")
    other_log: Mapped[StoredLog | None] = relationship()

    @classmethod
    def companions(cls) -> tuple[Any, ...]:
        return (joinedload(cls.ranking).options(*Ranking.companions()),)


class InsightSample(Base):
    __tablename__ = "insight_samples"

    insight_id: Mapped[int] = belongs_to("insights.id", primary_key=True)
    task: Mapped[int] = mapped_column(primary_key=True)
    sessions: Mapped[bytes]  # Packed: the columns that analysis.samples gives.
