"""Lists come a page at a time, in pages and REST alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Depends, Query
from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from taskmine.store.tables.base import LARGEST_ID

LARGEST_PAGE = 1_000
LARGEST_EVENT_PAGE = 5_000
EVENTS_ON_A_PAGE = 1_000

Item = TypeVar("Item")


@dataclass(frozen=True)
class Slice(Generic[Item]):
    items: Sequence[Item]
    total: int
    offset: int
    limit: int


@dataclass(frozen=True)
class Paging:
    offset: int = 0
    limit: int = 50

    @property
    def stop(self) -> int:
        return self.offset + self.limit

    def holding(self, items: Sequence[Item], total: int) -> Slice[Item]:
        return Slice(items, total, self.offset, self.limit)

    def of_list(self, items: Sequence[Item]) -> Slice[Item]:
        return self.holding(items[self.offset : self.stop], len(items))

    def of_query(self, db: Session, query: Select[Any]) -> Slice[Any]:
        items = db.scalars(query.offset(self.offset).limit(self.limit)).all()
        if len(items) < self.limit and (items or not self.offset):  # The last page gives the total away.
            return self.holding(items, self.offset + len(items))
        total = db.scalar(select(func.count()).select_from(query.order_by(None).subquery())) or 0
        return self.holding(items, total)


Offset = Annotated[int, Query(ge=0, le=LARGEST_ID, description="How many items to skip.")]


async def _paging(offset: Offset = 0, limit: Annotated[int, Query(ge=1, le=LARGEST_PAGE)] = 50) -> Paging:
    return Paging(offset, limit)


Paged = Annotated[Paging, Depends(_paging)]


async def _event_paging(
    offset: Offset = 0, limit: Annotated[int, Query(ge=1, le=LARGEST_EVENT_PAGE)] = LARGEST_EVENT_PAGE
) -> Paging:
    return Paging(offset, limit)


PagedEvents = Annotated[Paging, Depends(_event_paging)]
