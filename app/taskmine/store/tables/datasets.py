"""Datasets, and the logs that they hold."""

from datetime import datetime
from secrets import token_hex
from typing import Any

from sqlalchemy import BigInteger, Index
from sqlalchemy.orm import Mapped, mapped_column, relationship

from taskmine.store.tables.base import FRESH_IDS, Base, Staged, belongs_to, now

AS_IMPORTED = "imported"


class StoredLog(Staged, Base):
    """A dataset's log as imported, or as one recipe leaves it."""

    __tablename__ = "logs"
    __table_args__ = (Index(None, "dataset_id", "variant"), FRESH_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    uid: Mapped[str] = mapped_column(default=lambda: token_hex(16))  # Keys caches, even across a restore.
    dataset_id: Mapped[int] = belongs_to("datasets.id", index=False)
    variant: Mapped[str]  # AS_IMPORTED, or a digest of the recipe and segment.
    sessions: Mapped[int]
    events: Mapped[int] = mapped_column(BigInteger)
    operations: Mapped[int]
    overview: Mapped[dict[str, Any]]  # The fields of analysis.overview.Overview.
    operation_table: Mapped[bytes] = mapped_column(
        deferred_group="contents"
    )  # Packed: name, events, sessions
    lengths: Mapped[bytes] = mapped_column(deferred=True)  # Packed: each session's length.
    block_table: Mapped[bytes] = mapped_column(deferred_group="contents")  # Packed: first session, event.

    @property
    def has_times(self) -> bool:
        return self.overview["first_time"] is not None


class LogBlock(Base):
    """Whole sessions, some thousands of events at a time, so that a page loads only what it shows."""

    __tablename__ = "log_blocks"

    log_id: Mapped[int] = belongs_to("logs.id", primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    sessions: Mapped[bytes]  # Packed: length, id, user, and attributes with "@" before their names.
    events: Mapped[bytes]  # Packed: operation.


class LogStrip(Base):
    """A piece of one of the arrays that store.strips names."""

    __tablename__ = "log_strips"

    log_id: Mapped[int] = belongs_to("logs.id", primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    steps: Mapped[bytes]  # Packed: each value less the one before.


class Dataset(Staged, Base):
    __tablename__ = "datasets"
    __table_args__ = FRESH_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    synthetic: Mapped[bool] = mapped_column(default=False)
    fingerprint: Mapped[str | None] = mapped_column(index=True)  # Of content and options, for `serve LOG`.
    options: Mapped[dict[str, Any]] = mapped_column(default=dict)  # The fields of ReadingOptions.
    report: Mapped[dict[str, Any]] = mapped_column(default=dict)  # Files, format, columns, rows and hints.
    rejections: Mapped[bytes | None] = mapped_column(deferred=True)  # Packed.
    created_at: Mapped[datetime] = mapped_column(default=now)

    log: Mapped[StoredLog] = relationship(
        primaryjoin=f"and_(StoredLog.dataset_id == Dataset.id, StoredLog.variant == '{AS_IMPORTED}')",
        viewonly=True,
        lazy="joined",
    )
