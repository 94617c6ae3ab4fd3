"""Insights in REST."""

from typing import Any, Generic, TypeVar

from pydantic import Field

from taskmine.insights.comparisons import RunSegment
from taskmine.insights.service import Asked
from taskmine.web.schemas import Body, JobReply, Page, Reply

Answer = TypeVar("Answer")


class NewComparison(Body):
    a: RunSegment
    b: RunSegment | None = Field(None, description="Left out, it is the rest of the log.")


class NewSegmentRun(Body):
    segment: RunSegment


class NewTracking(Body):
    dataset_id: int


class ComparisonItem(Reply):
    id: int
    title: str
    job: JobReply


class TaskName(Reply):
    id: int
    name: str
    operations: list[str]


class InsightReply(Reply, Generic[Answer]):
    id: int = Field(description="For /insights/{id}/sessions and /insights/{id}/tables/{table}.")
    title: str
    tasks: list[TaskName] = Field(description="The answer's task numbers are indexes into this list.")
    answer: Answer


class BehindItem(Reply):
    id: str
    index: int
    user: str | None
    events: int
    window: tuple[int, int] | None = Field(description="The first stretch that shows it, as a Python slice.")


class BehindReply(Page[BehindItem]):
    sessions: int = Field(description="All that are behind the figure. Beyond `total`, a sample is listed.")


def reply_of(asked: Asked) -> dict[str, Any]:
    tasks = [
        TaskName(id=each.id, name=each.label, operations=each.pattern.operations) for each in asked.tasks
    ]
    return {"id": asked.id, "title": asked.insight.title, "tasks": tasks, "answer": asked.answer}
