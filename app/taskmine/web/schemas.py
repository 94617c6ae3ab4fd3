"""Shapes that all of REST shares."""

from datetime import datetime
from typing import Any, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field

Item = TypeVar("Item")
Status = Literal["queued", "running", "done", "failed", "cancelled"]


class Body(BaseModel):
    """A request's JSON. A misspelt key is refused, not ignored."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, allow_inf_nan=False)


class Reply(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class Page(Reply, Generic[Item]):
    items: list[Item]
    total: int
    offset: int
    limit: int


class Problem(Reply):
    status: int
    message: str


class ErrorReply(Reply):
    error: Problem


class JobReply(Reply):
    """Long work. Poll `/api/v1/jobs/{id}` until its status is done, failed or cancelled."""

    id: int
    title: str
    status: Status
    stage: str
    fraction: float
    error: str | None
    result: dict[str, Any] | None = Field(description="Once done, the ids of what it made.")
    created_at: datetime
    finished_at: datetime | None
