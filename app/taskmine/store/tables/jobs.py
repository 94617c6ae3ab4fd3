"""The queue."""

from datetime import datetime
from typing import Any

from sqlalchemy.orm import Mapped, mapped_column

from taskmine.store.tables.base import FRESH_IDS, Base, now

ACTIVE = ("queued", "running")


class Job(Base):
    __tablename__ = "jobs"
    __table_args__ = FRESH_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    title: Mapped[str]
    handler: Mapped[str]  # module:function
    payload: Mapped[dict[str, Any]]
    dataset_id: Mapped[int | None] = mapped_column(index=True)  # No foreign key: a job may outlive it.
    upload: Mapped[str | None]  # A folder under uploads/, removed when the job ends.
    upload_outlives_failure: Mapped[bool] = mapped_column(default=False)  # For a day, to try other options.
    status: Mapped[str] = mapped_column(default="queued", index=True)  # Ends as done, failed or cancelled.
    stage: Mapped[str] = mapped_column(default="Waiting for a worker")
    fraction: Mapped[float] = mapped_column(default=0.0)
    error: Mapped[str | None]
    result: Mapped[dict[str, Any] | None]  # The ids of what it made, and `page`, the address to go on to.
    attempts: Mapped[int] = mapped_column(default=0)
    lease: Mapped[str | None]
    lease_until: Mapped[datetime | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
    finished_at: Mapped[datetime | None]

    @property
    def active(self) -> bool:
        return self.status in ACTIVE
