"""Asking for figures that a job must work out first."""

from collections.abc import Callable
from typing import Any

from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from taskmine.jobs import queue
from taskmine.jobs.work import Work
from taskmine.store.tables.findings import Finding
from taskmine.store.tables.runs import Run


def ask(
    db: Session, run: Run, handler: Callable[..., None], title: str, retry: bool, **given: str
) -> Finding:
    """The finding, ready or under way. With `retry`, one whose job failed or was cancelled starts again."""
    topic = " ".join([handler.__name__, *given.values()])
    finding = db.get(Finding, (run.id, topic))
    if finding and (finding.content or finding.job.active or not retry):
        return finding
    try:
        payload = {"run_id": run.id, "topic": topic, **given}
        job = queue.enqueue(db, handler, payload, title=title, dataset_id=run.dataset_id)
        finding = finding or Finding(run_id=run.id, topic=topic)
        finding.job = job
        db.add(finding)
        db.commit()
    except IntegrityError:  # Somebody else asked at the same moment.
        db.rollback()
        return db.get_one(Finding, (run.id, topic))
    return finding


def answer(work: Work, run_id: int, topic: str, content: dict[str, Any], page: str) -> None:
    """End a handler. Its run may have been deleted meanwhile."""
    with work.finishing() as result:
        if finding := work.db.get(Finding, (run_id, topic)):
            finding.content = content
        result.update(run_id=run_id, page=page)
