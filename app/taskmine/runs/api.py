"""REST for runs."""

from typing import Annotated

from fastapi import Query, Response

from taskmine.datasets.schemas import OperationReply
from taskmine.datasets.service import list_operations
from taskmine.mining.methods import DEFAULT_METHOD, METHODS
from taskmine.runs import service
from taskmine.runs.entries import fetch_entry
from taskmine.runs.listing import Wanted, list_entries
from taskmine.runs.schemas import (
    NewRanking,
    NewRun,
    OccurrenceReply,
    OperationSet,
    PatternReply,
    RunReply,
    RunSessionReply,
)
from taskmine.runs.tasks import try_set
from taskmine.runs.transcript import task_brackets
from taskmine.store.database import fetch
from taskmine.store.sessions import load_sessions
from taskmine.store.tables.datasets import Dataset
from taskmine.store.tables.runs import Run
from taskmine.web.jobs import accepted
from taskmine.web.paging import Paged, PagedEvents
from taskmine.web.routing import Db, api_router
from taskmine.web.schemas import JobReply, Page

router = api_router("runs")

MethodName = Annotated[str, Query(json_schema_extra={"enum": list(METHODS)})]


@router.get("/runs", response_model=Page[RunReply])
def list_runs(db: Db, paging: Paged, dataset_id: int | None = None) -> object:
    return service.list_runs(db, None if dataset_id is None else fetch(db, Dataset, dataset_id).id, paging)


@router.post("/runs", status_code=202, response_model=JobReply)
def start_run(response: Response, db: Db, body: NewRun) -> object:
    """Mine the task list, the cohesion ranking and the method named. The job's result holds the run's id."""
    run = service.start_run(db, fetch(db, Dataset, body.dataset_id), body.options, body.recipe, body.segment)
    db.commit()
    return accepted(response, run.job)


@router.get("/runs/{run_id}", response_model=RunReply)
def get_run(db: Db, run_id: int) -> object:
    return fetch(db, Run, run_id)


@router.delete("/runs/{run_id}", status_code=204)
def delete_run(db: Db, run_id: int) -> None:
    service.delete_run(db, fetch(db, Run, run_id))


@router.post("/runs/{run_id}/rankings", status_code=202, response_model=JobReply)
def add_ranking(response: Response, db: Db, run_id: int, body: NewRanking) -> object:
    job = service.add_ranking(db, fetch(db, Run, run_id), body.options)
    db.commit()
    return accepted(response, job)


@router.get("/runs/{run_id}/patterns", response_model=Page[PatternReply])
def list_patterns(
    db: Db, run_id: int, wanted: Wanted, paging: Paged, method: MethodName = DEFAULT_METHOD
) -> object:
    found = list_entries(db, service.ready_ranking(fetch(db, Run, run_id), method), wanted, paging)
    return paging.holding([PatternReply.of(db, entry) for entry in found.items], found.total)


@router.post("/runs/{run_id}/patterns")
def try_operations(db: Db, run_id: int, body: OperationSet) -> PatternReply:
    """Score any set of operations as a task. It gets an id, so its evidence can be read and rated."""
    pattern = try_set(db, service.ready_ranking(fetch(db, Run, run_id), "tasks"), body.operations)
    return PatternReply.of(db, fetch_entry(db, pattern.id))


@router.get("/runs/{run_id}/operations", response_model=Page[OperationReply])
def list_run_operations(db: Db, run_id: int, paging: Paged, search: str = "") -> object:
    return list_operations(service.ready_log(fetch(db, Run, run_id)), search, paging)


@router.get("/runs/{run_id}/sessions/{index}")
def get_run_session(db: Db, run_id: int, index: int, paging: PagedEvents) -> RunSessionReply:
    """A session as the run's recipe leaves it, with the tasks in it."""
    run = fetch(db, Run, run_id)
    log = service.ready_log(run)
    [session] = load_sessions(db, log, [index])
    tasks = [
        OccurrenceReply(pattern_id=each.entry.id, name=each.entry.label, start=each.start, stop=each.stop)
        for each in task_brackets(db, run, session, paging)
    ]
    return RunSessionReply.of_each(db, log, [session], paging, tasks=tasks)[0]
