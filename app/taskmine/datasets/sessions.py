"""Finding the sessions behind a figure."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from fastapi import Depends, Query
from numpy.typing import NDArray
from sqlalchemy.orm import Session

from taskmine.analysis.overview import LEADING_SESSIONS
from taskmine.errors import NotFoundError
from taskmine.log import Log
from taskmine.store.logs import StoredSession, contents, load_log, load_sessions
from taskmine.store.packing import unpack
from taskmine.store.tables.base import LARGEST_ID
from taskmine.store.tables.datasets import StoredLog
from taskmine.web.paging import Paging, Slice


@dataclass(frozen=True)
class SessionFilter:
    operation: Annotated[str, Query(description="Only sessions that hold this operation.")] = ""
    min_events: Annotated[int, Query(ge=1, le=LARGEST_ID)] = 1
    max_events: Annotated[int, Query(ge=1, le=LARGEST_ID)] = LARGEST_ID


Filtered = Annotated[SessionFilter, Depends()]
Matches = tuple[range | NDArray[np.intp], int]  # Enough of their indexes, and how many there are.


def list_sessions(
    db: Session, stored: StoredLog, wanted: SessionFilter, paging: Paging
) -> Slice[StoredSession]:
    if wanted.operation and wanted.operation not in contents(stored).code_of:
        raise NotFoundError(f"This log has no operation {wanted.operation!r}.")
    indexes, total = _known_without_the_log(stored, wanted, paging) or _search(load_log(db, stored), wanted)
    shown = [int(index) for index in indexes[paging.offset : paging.stop]]
    return paging.holding(load_sessions(db, stored, shown), total)


def _known_without_the_log(stored: StoredLog, wanted: SessionFilter, paging: Paging) -> Matches | None:
    """The first pages behind the overview's figures, which were noted when the log was stored."""
    if wanted == SessionFilter():
        return range(stored.sessions), stored.sessions
    groups = {
        SessionFilter("", b["low"], b["high"]): (-b["low"], b["count"]) for b in stored.overview["lengths"]
    }
    if wanted.operation:
        code = contents(stored).code_of[wanted.operation]
        groups[SessionFilter(wanted.operation)] = code, contents(stored).operation_table["sessions"][code]
    if wanted not in groups or min(paging.stop, groups[wanted][1]) > LEADING_SESSIONS:
        return None
    group, total = groups[wanted]
    leading = unpack(stored.leading_sessions)
    return leading["session"].filter(leading["group"] == group).to_numpy(), total


def _search(log: Log, wanted: SessionFilter) -> Matches:
    keep = (log.lengths >= wanted.min_events) & (log.lengths <= wanted.max_events)
    if wanted.operation:
        keep &= np.logical_or.reduceat(log.events == log.code_of[wanted.operation], log.offsets[:-1])
    return np.flatnonzero(keep), int(keep.sum())
