"""Finding the sessions behind a figure."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from fastapi import Depends, Query
from sqlalchemy.orm import Session

from taskmine.errors import NotFoundError
from taskmine.store.logs import StoredSession, load_log, load_sessions
from taskmine.store.tables.base import LARGEST_ID
from taskmine.store.tables.datasets import StoredLog
from taskmine.web.paging import Paging, Slice


@dataclass(frozen=True)
class SessionFilter:
    operation: Annotated[str, Query(description="Only sessions that hold this operation.")] = ""
    min_events: Annotated[int, Query(ge=1, le=LARGEST_ID)] = 1
    max_events: Annotated[int, Query(ge=1, le=LARGEST_ID)] = LARGEST_ID


Filtered = Annotated[SessionFilter, Depends()]


def list_sessions(
    db: Session, stored: StoredLog, wanted: SessionFilter, paging: Paging
) -> Slice[StoredSession]:
    if wanted == SessionFilter():
        indexes = range(stored.sessions)
        return paging.holding(
            load_sessions(db, stored, indexes[paging.offset : paging.stop]), stored.sessions
        )
    log = load_log(db, stored)
    keep = (log.lengths >= wanted.min_events) & (log.lengths <= wanted.max_events)
    if wanted.operation:
        if wanted.operation not in log.code_of:
            raise NotFoundError(f"This log has no operation {wanted.operation!r}.")
        keep &= np.logical_or.reduceat(log.events == log.code_of[wanted.operation], log.offsets[:-1])
    found = np.flatnonzero(keep)
    return paging.holding(load_sessions(db, stored, found[paging.offset : paging.stop].tolist()), len(found))
