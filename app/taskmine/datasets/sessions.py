"""Finding the sessions behind a figure."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from fastapi import Depends, Query
from numpy.typing import NDArray
from sqlalchemy.orm import Session

from taskmine.errors import NotFoundError
from taskmine.store.logs import contents
from taskmine.store.sessions import StoredSession, load_sessions, session_lengths
from taskmine.store.strips import load_slices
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
    if wanted.operation and wanted.operation not in contents(stored).code_of:
        raise NotFoundError(f"This log has no operation {wanted.operation!r}.")
    places = contents(stored).holders_of(wanted.operation) if wanted.operation else range(stored.sessions)
    page = slice(paging.offset, paging.stop)

    def sessions_at(some: range) -> NDArray[np.int64]:
        if wanted.operation:
            return load_slices(db, stored, "holders", [some])[0]
        return np.arange(some.start, some.stop)

    if wanted == SessionFilter(wanted.operation):
        return paging.holding(load_sessions(db, stored, sessions_at(places[page]).tolist()), len(places))
    lengths = session_lengths(stored)
    fits = (lengths >= wanted.min_events) & (lengths <= wanted.max_events)
    if wanted.operation:
        holders = sessions_at(places)
        matches = holders[fits[holders]]
    else:
        matches = np.flatnonzero(fits)
    return paging.holding(load_sessions(db, stored, matches[page].tolist()), len(matches))
