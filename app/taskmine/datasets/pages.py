"""Pages for datasets."""

from typing import Annotated

from fastapi import Form, Request, Response
from sqlalchemy import select

from taskmine.datasets import service
from taskmine.datasets.schemas import DatasetChange
from taskmine.datasets.sessions import Filtered, list_sessions
from taskmine.store.database import fetch
from taskmine.store.logs import contents
from taskmine.store.sessions import load_sessions, time_span
from taskmine.store.tables.datasets import Dataset
from taskmine.store.tables.runs import Run
from taskmine.web.paging import EVENTS_ON_A_PAGE, Offset, Paging
from taskmine.web.routing import Db, page_router, redirect
from taskmine.web.steps import Marker
from taskmine.web.templating import render

router = page_router()


@router.get("/datasets")
def datasets_page(request: Request, db: Db, offset: Offset = 0) -> Response:
    datasets = service.list_datasets(db, Paging(offset))
    return render(request, "datasets/list.html", datasets=datasets, imports=service.unfinished_imports(db))


@router.get("/datasets/{dataset_id}")
def overview_page(
    request: Request, db: Db, dataset_id: int, search: str = "", offset: Offset = 0
) -> Response:
    dataset = fetch(db, Dataset, dataset_id)
    return render(
        request,
        "datasets/overview.html",
        dataset=dataset,
        runs=db.scalars(
            select(Run).where(Run.dataset_id == dataset.id).order_by(Run.id.desc()).limit(100)
        ).all(),
        operations=service.list_operations(dataset.log, search, Paging(offset, 12)),
        search=search,
    )


@router.post("/datasets/{dataset_id}/name")
def rename_button(
    request: Request, db: Db, dataset_id: int, change: Annotated[DatasetChange, Form()]
) -> Response:
    service.rename(db, fetch(db, Dataset, dataset_id), change.name)
    return redirect(request, f"/datasets/{dataset_id}")


@router.get("/datasets/{dataset_id}/sessions")
def sessions_page(
    request: Request, db: Db, dataset_id: int, wanted: Filtered, offset: Offset = 0
) -> Response:
    dataset = fetch(db, Dataset, dataset_id)
    sessions = list_sessions(db, dataset.log, wanted, Paging(offset, 25))
    layout = contents(dataset.log)
    marker = Marker(layout.operations, layout.codes([wanted.operation]))
    rows = [(each, marker.unfold(each.events, 0, len(each.events), "after", 12)) for each in sessions.items]
    return render(
        request, "datasets/sessions.html", dataset=dataset, sessions=sessions, rows=rows, wanted=wanted
    )


@router.get("/datasets/{dataset_id}/sessions/{index}")
def session_page(
    request: Request, db: Db, dataset_id: int, index: int, operation: str = "", offset: Offset = 0
) -> Response:
    dataset = fetch(db, Dataset, dataset_id)
    [session] = load_sessions(db, dataset.log, [index])
    layout = contents(dataset.log)
    paging = Paging(offset, EVENTS_ON_A_PAGE)
    marker = Marker(layout.operations, layout.codes([operation]))
    steps = marker.unfold(session.events, paging.offset, paging.stop, "after", EVENTS_ON_A_PAGE)
    events = paging.of_list(range(len(session.events)))
    return render(
        request,
        "datasets/session.html",
        dataset=dataset,
        session=session,
        span=time_span(db, dataset.log, session),
        steps=steps,
        events=events,
    )
