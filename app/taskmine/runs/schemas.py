"""Runs and patterns in REST."""

from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import Field
from sqlalchemy.orm import Session

from taskmine.analysis.anatomy import Anatomy
from taskmine.analysis.overview import Bin
from taskmine.analysis.segments import Segment
from taskmine.datasets.schemas import SessionReply
from taskmine.mining import MiningOptions
from taskmine.mining.tasks.model import Variant
from taskmine.recipe import Recipe
from taskmine.runs.entries import Entry, RatingSummary
from taskmine.runs.tasks import task_figures
from taskmine.web.schemas import Body, JobReply, Reply, Status

Name = Annotated[str, Field(max_length=200)]
Reason = Annotated[str, Field(max_length=5_000)]


class NewRun(Body):
    dataset_id: int
    options: MiningOptions = MiningOptions()
    recipe: Recipe = Recipe()
    segment: Segment | None = None


class NewRanking(Body):
    options: MiningOptions


class NewRating(Body):
    value: int = Field(ge=1, le=5, strict=True)
    name: Name | None = Field(None, description="Names the task for everybody.")
    reason: Reason | None = None


class PatternChange(Body):
    """Keys left out stay as they are."""

    name: Name = ""
    dismissed: bool = False
    merged_into: int | None = Field(None, description="Another task's id, or null to separate it again.")


class OperationSet(Body):
    operations: list[str] = Field(max_length=1_000)


class RankingReply(Reply):
    method: str
    patterns: int = Field(validation_alias="listed")
    sessions: int
    min_support: int | None = Field(description="The threshold that was used, in sessions.")
    complete: bool = Field(description="False if the search spent its budget. The notes say how far it got.")
    notes: list[str]
    options: dict[str, Any]
    details: dict[str, Any] = Field(description="For the task list: its background, and the share explained.")


class RunReply(Reply):
    id: int
    dataset_id: int
    status: Status
    job: JobReply
    options: dict[str, Any]
    recipe: dict[str, Any]
    segment: dict[str, Any] | None
    rankings: list[RankingReply] = Field(description="Those that are ready.")
    created_at: datetime


class PatternReply(Reply):
    """The fields from `steps` on are those of the task list, and null in other rankings."""

    id: int
    run_id: int
    method: str
    rank: int | None
    operations: list[str]
    score: float | None
    support: int
    name: str
    rating: RatingSummary
    steps: list[str] | None = Field(None, description="Its operations in their usual order.")
    optional: list[str] | None = None
    occurrences: int | None = None
    sessions: int | None = None
    users: int | None = None
    share: float | None = Field(None, description="Of the log's events, those that it explains.")
    lift: float | None = Field(None, description="How many times as often as by chance it occurs.")
    cohesion: float | None = None
    tentative: bool | None = None
    habit: bool | None = None
    variants: list[Variant] | None = None
    reason: str | None = Field(None, description="Why a typed-in set is not listed.")
    dismissed: bool
    merged: list[int] = Field(description="The ids of the tasks merged into it.")
    merged_into: int | None

    @classmethod
    def of(cls, db: Session, entry: Entry, **more: Any) -> Self:
        pattern = entry.pattern
        return cls(
            **(pattern.details | (vars(task_figures(db, entry)) if entry.is_task else {})),
            **{name: getattr(pattern, name) for name in ("id", "rank", "operations", "score", "support")},
            run_id=entry.ranking.run_id,
            method=entry.ranking.method,
            name=entry.name,
            rating=entry.rating,
            dismissed=entry.dismissed,
            merged=[each.id for each in entry.merged],
            merged_into=entry.merged_into.id if entry.merged_into else None,
            **more,
        )


class PatternDetail(PatternReply):
    outliers: list[Bin] = Field(description="Supporting sessions by their outliers.")
    median_outliers: float | None
    anatomy: Anatomy | None = Field(description="Neighbours are given by position in the mined list, from 0.")


class ExampleReply(Reply):
    id: str
    index: int = Field(description="Read the whole session at /runs/{run_id}/sessions/{index}.")
    events: int
    outliers: int
    windows: list[tuple[int, int]] = Field(description="As Python slices; the first 1,000.")


class RatingReply(Reply):
    person: str
    value: int
    reason: str
    updated_at: datetime


class OccurrenceReply(Reply):
    pattern_id: int
    name: str
    start: int
    stop: int


class RunSessionReply(SessionReply):
    tasks: list[OccurrenceReply]
