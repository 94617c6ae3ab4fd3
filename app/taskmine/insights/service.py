"""Asking a question of a run. The first asking starts a job; later ones read its answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import bindparam, select, update
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from taskmine.analysis.groups import Grouping
from taskmine.analysis.sequences import Sequences
from taskmine.analysis.trends import Axis, Trends
from taskmine.analysis.verdicts import Comparison
from taskmine.errors import ConflictError, NotFoundError
from taskmine.insights.answering import answer_insight, signature
from taskmine.jobs import queue
from taskmine.runs.entries import Entry
from taskmine.runs.keys import digest_of
from taskmine.runs.service import ready_ranking
from taskmine.runs.tasks import curated_tasks
from taskmine.store.cache import remembered
from taskmine.store.tables.insights import Insight
from taskmine.store.tables.jobs import Job
from taskmine.store.tables.runs import Run

ANSWERS: dict[str, TypeAdapter[Any]] = {
    "comparison": TypeAdapter(Comparison),
    "trends": TypeAdapter(Trends),
    "flow": TypeAdapter(Sequences),
    "groups": TypeAdapter(Grouping),
}
AXES: dict[Axis, tuple[str, str]] = {
    "week": ("first_time", "the events’ times"),
    "nth": ("users", "each session’s user"),
}
_ASKED = select(Insight).filter_by(ranking_id=bindparam("ranking_id"), key=bindparam("key"))


@dataclass(frozen=True)
class Asked:
    insight: Insight
    tasks: Sequence[Entry]  # What the answer's task numbers index.

    @property
    def id(self) -> int:
        return self.insight.id

    @property
    def job(self) -> Job:
        return self.insight.job

    @property
    def ready(self) -> bool:
        return self.job.status == "done"

    @cached_property
    def answer(self) -> Any:
        if not self.ready:
            state = self.job.error or f"Its job, number {self.job.id}, is {self.job.status}."
            retry = "" if self.job.active else f" To try again, POST to /api/v1/insights/{self.id}/retry."
            raise ConflictError(f"This has no answer yet. {state}{retry}")
        insight = self.insight
        return remembered(
            ("answer", insight.ranking.log.uid, insight.job_id, insight.key, *(insight.tasks or ())),
            lambda: ANSWERS[insight.kind].validate_python(insight.answer),
            size=10_000 * len(self.tasks),
        )

    @property
    def names(self) -> list[str]:
        return [entry.full_name for entry in self.tasks]


def axes_of(run: Run) -> list[Axis]:
    overview = ready_ranking(run, "tasks").log.overview
    return [axis for axis, (fact, _) in AXES.items() if overview[fact]]


def ask_trends(db: Session, run: Run, axis: Axis) -> Asked:
    if axis not in axes_of(run):
        raise NotFoundError(f"This needs {AXES[axis][1]}, which the log does not give.")
    return ask(db, run, "trends", "Tasks over time", {"axis": axis})


def ask_flow(db: Session, run: Run) -> Asked:
    return ask(db, run, "flow", "Which task follows which", {})


def ask_groups(db: Session, run: Run) -> Asked:
    return ask(db, run, "groups", "User groups", {})


def ask(db: Session, run: Run, kind: str, title: str, question: dict[str, Any], **columns: Any) -> Asked:
    key = {"ranking_id": ready_ranking(run, "tasks").id, "key": digest_of([kind, question])}
    if (stored := db.scalar(_ASKED, key)) is None:
        insight = Insight(**key, **columns, kind=kind, title=title, question=question)
        insight.job = _new_job(db, run, title)
        db.add(insight)
        try:
            db.flush()
            _aim(insight.job, insight, run)
            db.commit()
        except IntegrityError:  # Somebody else asked at the same moment.
            db.rollback()
        stored = db.scalar(_ASKED, key)
    if stored is None:
        raise NotFoundError("The run or its dataset has just been deleted.")
    return up_to_date(db, stored)


def up_to_date(db: Session, insight: Insight) -> Asked:
    tasks = curated_tasks(db, insight.ranking)
    if insight.job.status == "done" and insight.tasks != signature(tasks):
        _answer_again(db, insight)
    return Asked(insight, tasks)


def retry(db: Session, insight: Insight) -> Job:
    if insight.job.status in ("failed", "cancelled"):
        _answer_again(db, insight)
    return insight.job


def page_of(insight: Insight, run: Run) -> str:
    if insight.kind == "comparison":
        return f"/comparisons/{insight.id}"
    query = f"?axis={insight.question['axis']}" if insight.kind == "trends" else ""
    return f"/runs/{run.id}/{insight.kind}{query}"


def _answer_again(db: Session, insight: Insight) -> None:
    job = _new_job(db, insight.ranking.run, insight.title)
    _aim(job, insight, insight.ranking.run)
    unchanged = update(Insight).filter_by(id=insight.id, job_id=insight.job_id)
    won = db.scalar(unchanged.values(job_id=job.id).returning(Insight.id))
    if won:
        db.commit()
    else:
        db.rollback()
    db.refresh(insight)


def _new_job(db: Session, run: Run, title: str) -> Job:
    return queue.enqueue(db, answer_insight, {}, title=title, dataset_id=run.dataset_id)


def _aim(job: Job, insight: Insight, run: Run) -> None:
    job.payload = {"insight_id": insight.id}
    job.result = {"insight_id": insight.id, "page": page_of(insight, run)}
