"""Deleting a dataset: saying what goes with it, and then really removing it."""

from fastapi import Request, Response
from pydantic import Field
from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from taskmine.jobs import queue
from taskmine.jobs.sweep import remove_upload
from taskmine.settings import Settings
from taskmine.store import cache
from taskmine.store.database import fetch
from taskmine.store.removal import give_back_space, remove_staged
from taskmine.store.tables.base import Base
from taskmine.store.tables.datasets import Dataset, StoredLog
from taskmine.store.tables.jobs import ACTIVE, Job
from taskmine.store.tables.runs import Choice, Rating, Run
from taskmine.store.tables.studies import Answer, Rater, Study
from taskmine.web.routing import AppSettings, Db, api_router, page_router, redirect
from taskmine.web.schemas import Reply
from taskmine.web.templating import render

pages = page_router()
api = api_router("datasets")


class Belongings(Reply):
    """What would be deleted with a dataset."""

    sessions: int
    events: int
    runs: int
    names: int = Field(description="Names given to patterns.")
    ratings: int = Field(description="Ratings made while browsing.")
    studies: int
    study_ratings: int
    active_jobs: int


def belongings(db: Session, dataset: Dataset) -> Belongings:
    count = select(func.count())
    answers = count.select_from(Answer).join(Rater).join(Study)
    queries = {
        "runs": count.where(Run.dataset_id == dataset.id),
        "names": count.where(Choice.dataset_id == dataset.id, Choice.name != ""),
        "ratings": count.where(Rating.dataset_id == dataset.id),
        "studies": count.where(Study.dataset_id == dataset.id),
        "study_ratings": answers.where(Study.dataset_id == dataset.id, Answer.value.is_not(None)),
        "active_jobs": count.where(Job.dataset_id == dataset.id, Job.status.in_(ACTIVE)),
    }
    counts = {name: db.execute(query).scalar_one() for name, query in queries.items()}
    return Belongings(sessions=dataset.log.sessions, events=dataset.log.events, **counts)


def remove_dataset(db: Session, settings: Settings, dataset: Dataset) -> None:
    """Hide it all at once, then remove its log in steps. After a crash, the sweeper takes the last ones."""
    mark, its_jobs = f"deleting {dataset.id}", Job.dataset_id == dataset.id
    queue.cancel_all(db, its_jobs)  # Jobs first, as a worker does, or the two could deadlock.
    db.execute(update(Dataset).where(Dataset.id == dataset.id).values(staged_by=mark))
    db.execute(update(StoredLog).where(StoredLog.dataset_id == dataset.id).values(staged_by=mark))
    uploads = db.scalars(select(Job.upload).where(its_jobs, Job.upload.is_not(None))).all()
    for table in reversed(Base.metadata.sorted_tables):
        for key in table.foreign_keys:
            if key.column.table is Dataset.__table__ and table is not StoredLog.__table__:
                db.execute(delete(table).where(key.parent == dataset.id))
    db.execute(delete(Job).where(its_jobs))
    for upload in uploads:
        remove_upload(settings, str(upload))
    db.commit()
    remove_staged(db, lambda table: table.staged_by == mark)
    give_back_space(db)
    cache.forget_all()


@pages.get("/datasets/{dataset_id}/delete")
def delete_page(request: Request, db: Db, dataset_id: int) -> Response:
    dataset = fetch(db, Dataset, dataset_id)
    return render(request, "datasets/delete.html", dataset=dataset, goes=belongings(db, dataset))


@pages.post("/datasets/{dataset_id}/delete")
def delete_button(request: Request, db: Db, settings: AppSettings, dataset_id: int) -> Response:
    remove_dataset(db, settings, fetch(db, Dataset, dataset_id))
    return redirect(request, "/datasets")


@api.get("/datasets/{dataset_id}/belongings")
def count_belongings(db: Db, dataset_id: int) -> Belongings:
    return belongings(db, fetch(db, Dataset, dataset_id))


@api.delete("/datasets/{dataset_id}", status_code=204)
def delete_dataset(db: Db, settings: AppSettings, dataset_id: int) -> None:
    """Delete a dataset with its runs, names, ratings, studies and uploads."""
    remove_dataset(db, settings, fetch(db, Dataset, dataset_id))
