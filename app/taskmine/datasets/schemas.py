"""Datasets and sessions in REST."""

from datetime import datetime
from typing import Any, Self

from pydantic import AliasPath, Field

from taskmine.analysis.overview import Overview
from taskmine.store.logs import StoredSession
from taskmine.web.formatting import as_time
from taskmine.web.paging import Paging
from taskmine.web.schemas import Body, Reply

LISTED_EVENTS = 200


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
    def of(cls, session: StoredSession, names: tuple[str, ...], paging: Paging, **more: Any) -> Self:
        shown = slice(paging.offset, paging.stop)
        return cls(
            id=session.id,
            index=session.index,
            user=session.user,
            attributes=session.attributes,
            events=len(session.events),
            offset=paging.offset,
            operations=[names[code] for code in session.events[shown].tolist()],
            times=None if session.times is None else list(map(as_time, session.times[shown].to_list())),
            **more,
        )
