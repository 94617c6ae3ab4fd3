"""Gathering the evidence of merged tasks, which takes the whole log, so that no reader has to wait for it."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskmine.jobs import queue
from taskmine.jobs.work import Work
from taskmine.runs.digests import digest_for
from taskmine.runs.entries import entries_of, listed_patterns
from taskmine.store.tables.runs import Ranking, Run


def follow_up_merge(db: Session, ranking: Ranking) -> None:
    """This run's evidence at once, since its page comes next; that of the dataset's other runs in a job."""
    dataset_id = ranking.run.dataset_id
    if len(_task_lists(db, dataset_id)) > 1:
        payload = {"dataset_id": dataset_id}
        queue.enqueue(db, gather_in_every_run, payload, title="Merging tasks", dataset_id=dataset_id)
        db.commit()
    _gather(db, ranking)


def gather_in_every_run(work: Work, dataset_id: int) -> None:
    rankings = _task_lists(work.db, dataset_id)
    for number, ranking in enumerate(rankings):
        work.progress("Gathering the evidence", number / len(rankings))
        _gather(work.db, ranking)


def _task_lists(db: Session, dataset_id: int) -> list[Ranking]:
    query = select(Ranking).filter_by(method="tasks", staged_by=None).join(Ranking.run)
    return list(db.scalars(query.where(Run.dataset_id == dataset_id).order_by(Run.id.desc())))


def _gather(db: Session, ranking: Ranking) -> None:
    for entry in entries_of(db, ranking, listed_patterns(db, ranking)):
        if entry.merged:
            digest_for(db, entry)
