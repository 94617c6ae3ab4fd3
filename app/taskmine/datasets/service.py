"""Finding and describing datasets."""

from collections.abc import Sequence
from typing import Any

import polars as pl
from sqlalchemy import or_, select
from sqlalchemy.orm import Session

from taskmine.store.logs import contents
from taskmine.store.tables.datasets import Dataset, StoredLog
from taskmine.store.tables.jobs import ACTIVE, Job
from taskmine.web.paging import Paging, Slice


def list_datasets(db: Session, paging: Paging) -> Slice[Dataset]:
    return paging.of_query(db, select(Dataset).where(Dataset.staged_by.is_(None)).order_by(Dataset.id.desc()))


def unfinished_imports(db: Session) -> Sequence[Job]:
    """Imports under way, and those that failed since the last one that worked."""
    last_done = (
        select(Job.id).where(Job.status == "done", Job.dataset_id.is_not(None)).order_by(Job.id.desc())
    )
    recent = Job.id > (db.scalar(last_done.limit(1)) or 0)
    query = select(Job).where(
        Job.dataset_id.is_(None), or_(Job.status.in_(ACTIVE), recent & (Job.status == "failed"))
    )
    return db.scalars(query.order_by(Job.id.desc()).limit(10)).all()


def rename(db: Session, dataset: Dataset, name: str) -> Dataset:
    dataset.name = name
    db.commit()
    return dataset


def list_operations(log: StoredLog, search: str, paging: Paging) -> Slice[dict[str, Any]]:
    """A log's operations, commonest first."""
    table = contents(log).operation_table
    if search:
        table = table.filter(pl.col("name").str.to_lowercase().str.contains(search.lower(), literal=True))
    table = table.sort("events", descending=True, maintain_order=True)
    return paging.holding(table.slice(paging.offset, paging.limit).to_dicts(), len(table))
