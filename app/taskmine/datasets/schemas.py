"""Datasets and sessions in REST."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Self

from pydantic import AliasPath, Field
from sqlalchemy.orm import Session

from taskmine.analysis.overview import Overview
from taskmine.store.logs import contents
from taskmine.store.sessions import StoredSession
from taskmine.store.strips import load_slices
from taskmine.store.tables.datasets import StoredLog
from taskmine.web.formatting import as_times
from taskmine.web.paging import Paging
from taskmine.web.schemas import Body, Reply

LISTED_EVENTS = 100


class DatasetReply(Reply):
    id: int
    name: str
    synthetic: bool
    sessions: int = Field(validation_alias=AliasPath("log", "sessions"))
    events: int = Field(validation_alias=AliasPath("log", "events"))
    operations: int = Field(validation_alias=AliasPath("log", "operations"))
    created_at: datetime


class DatasetDetail(DatasetReply):
    overview: Overview = Field(validation_alias=AliasPath("log", "overview"))
    options: dict[str, Any] = Field(description="How it was read.")
    report: dict[str, Any] = Field(description="Its files, format, columns, row counts and hints.")


class DatasetChange(Body):
    name: str = Field(min_length=1, max_length=200)


class OperationReply(Reply):
    name: str
    events: int
    sessions: int


class SessionReply(Reply):
    id: str
    index: int = Field(description="Its position in the log, by which it is addressed.")
    user: str | None
    attributes: dict[str, str]
    events: int
    offset: int = Field(description="The position of the first event given here.")
    operations: list[str]
    times: list[datetime] | None

    @classmethod
    def of_each(
        cls, db: Session, log: StoredLog, sessions: Sequence[StoredSession], paging: Paging, **more: Any
    ) -> list[Self]:
        """`paging` is of each session's events."""
        names, shown = contents(log).operations, slice(paging.offset, paging.stop)
        times = load_slices(db, log, "times", [each.places[shown] for each in sessions if log.has_times])
        return [
            cls(
                id=session.id,
                index=session.index,
                user=session.user,
                attributes=session.attributes,
                events=len(session.events),
                offset=paging.offset,
                operations=[names[code] for code in session.events[shown].tolist()],
                times=as_times(times[number]) if log.has_times else None,
                **more,
            )
            for number, session in enumerate(sessions)
        ]
