"""REST for datasets."""

from taskmine.datasets import service
from taskmine.datasets.schemas import (
    LISTED_EVENTS,
    DatasetChange,
    DatasetDetail,
    DatasetReply,
    OperationReply,
    SessionReply,
)
from taskmine.datasets.sessions import Filtered, list_sessions
from taskmine.store.database import fetch
from taskmine.store.sessions import load_sessions
from taskmine.store.tables.datasets import Dataset
from taskmine.web.paging import Paged, PagedEvents, Paging
from taskmine.web.routing import Db, api_router
from taskmine.web.schemas import Page

router = api_router("datasets")


@router.get("/datasets", response_model=Page[DatasetReply])
def list_datasets(db: Db, paging: Paged) -> object:
    return service.list_datasets(db, paging)


@router.get("/datasets/{dataset_id}", response_model=DatasetDetail)
def get_dataset(db: Db, dataset_id: int) -> object:
    return fetch(db, Dataset, dataset_id)


@router.patch("/datasets/{dataset_id}", response_model=DatasetDetail)
def rename_dataset(db: Db, dataset_id: int, change: DatasetChange) -> object:
    return service.rename(db, fetch(db, Dataset, dataset_id), change.name)


@router.get("/datasets/{dataset_id}/operations", response_model=Page[OperationReply])
def list_operations(db: Db, dataset_id: int, paging: Paged, search: str = "") -> object:
    return service.list_operations(fetch(db, Dataset, dataset_id).log, search, paging)


@router.get("/datasets/{dataset_id}/sessions", response_model=Page[SessionReply])
def list_dataset_sessions(db: Db, dataset_id: int, wanted: Filtered, paging: Paged) -> object:
    """Sessions, each with its first 100 events."""
    log = fetch(db, Dataset, dataset_id).log
    found = list_sessions(db, log, wanted, paging)
    return paging.holding(SessionReply.of_each(db, log, found.items, Paging(0, LISTED_EVENTS)), found.total)


@router.get("/datasets/{dataset_id}/sessions/{index}")
def get_dataset_session(db: Db, dataset_id: int, index: int, paging: PagedEvents) -> SessionReply:
    log = fetch(db, Dataset, dataset_id).log
    return SessionReply.of_each(db, log, load_sessions(db, log, [index]), paging)[0]
