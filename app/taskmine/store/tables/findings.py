"""Figures about a run that take a pass over its whole log."""

from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from taskmine.store.tables.base import Base, belongs_to
from taskmine.store.tables.jobs import Job


class Finding(Base):
    """Worked out once, by a job that starts when it is first asked for."""

    __tablename__ = "findings"

    run_id: Mapped[int] = belongs_to("runs.id", primary_key=True)
    topic: Mapped[str] = mapped_column(primary_key=True)
    job_id: Mapped[int] = mapped_column(ForeignKey("jobs.id"))
    content: Mapped[dict[str, Any] | None]  # None until the job is done.

    job: Mapped[Job] = relationship(lazy="joined")
