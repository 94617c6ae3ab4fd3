"""A pattern's supporting sessions, and its windows in them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from fastapi import Depends, Query
from numpy.typing import NDArray
from sqlalchemy.orm import Session

from taskmine.analysis.anatomy import events_within
from taskmine.analysis.sampling import Order, View
from taskmine.log import among
from taskmine.mining.evidence import Support, windows
from taskmine.mining.tasks.model import Occurrences
from taskmine.runs.digests import digest_for, enough_support, seed_of
from taskmine.runs.entries import Entry
from taskmine.runs.occurrences import occurrences_in
from taskmine.store.logs import contents
from taskmine.store.sessions import StoredSession, load_sessions
from taskmine.store.tables.base import LARGEST_ID
from taskmine.web.paging import Paging, Slice
from taskmine.web.steps import Excerpt, Marker

Outliers = Annotated[int, Query(ge=0, le=LARGEST_ID)]


@dataclass(frozen=True)
class Example:
    session: StoredSession
    outliers: int
    windows: NDArray[np.int64]  # Rows of start and stop. A task's are its occurrences.


@dataclass(frozen=True)
class ExampleRow:
    example: Example
    start: int
    outliers: int
    excerpt: Excerpt


async def _view(
    order: Annotated[Order, Query(description="Seeded random, or by outliers.")] = "random",
    min_outliers: Outliers = 0,
    max_outliers: Outliers = LARGEST_ID,
) -> View:
    return View(order, min_outliers, max_outliers)


Viewed = Annotated[View, Depends(_view)]


def examples(db: Session, entry: Entry, view: View, paging: Paging) -> Slice[Example]:
    support, total = enough_support(digest_for(db, entry), view, paging.stop)
    rows = view.first(support, paging.stop, seed_of(entry), paging.offset)
    sessions = load_sessions(db, entry.ranking.log, support.sessions[rows].tolist())
    found = zip(sessions, support.outliers[rows].tolist(), windows_in(db, entry, sessions), strict=True)
    return paging.holding([Example(*each) for each in found], total)


def rows_of(entry: Entry, found: Slice[Example], order: Order) -> list[ExampleRow]:
    """Each session's cleanest window. A few long sessions fill the page with several windows each."""
    marker, rows = marker_for(entry), []
    per_session = max(found.limit // max(found.total, 1), 1)
    for example in (each for each in found.items if len(each.windows)):
        events, spans = example.session.events, example.windows
        outliers = np.full(len(spans), example.outliers, np.int32)
        if entry.is_task and len(spans) > 1:
            owner, codes = events_within(events, spans[:, 0], spans[:, 1])
            outliers = np.bincount(owner[~marker.is_expected[codes]], minlength=len(spans)).astype(np.int32)
        chosen = [int(outliers.argmin())]
        if per_session > 1:
            windows_as_sessions = Support(np.arange(len(spans), dtype=np.int32), outliers)
            chosen = View(order).first(windows_as_sessions, per_session, seed_of(entry)).tolist()
        for shown in chosen:
            start, stop = spans[shown].tolist()
            rows.append(ExampleRow(example, start, int(outliers[shown]), marker.excerpt(events, start, stop)))
    return rows


def windows_in(db: Session, entry: Entry, sessions: Sequence[StoredSession]) -> list[NDArray[np.int64]]:
    ranking = entry.ranking
    if entry.is_task:
        return [_spans_of(entry, found) for found in occurrences_in(db, ranking, sessions)]
    codes = [contents(ranking.log).code_of[name] for name in entry.pattern.operations]
    return [
        np.array(windows(each.events, codes, ranking.method)[1], np.int64).reshape(-1, 2) for each in sessions
    ]


def _spans_of(entry: Entry, occurrences: Occurrences) -> NDArray[np.int64]:
    own = np.flatnonzero(among(occurrences.task, entry.positions))
    return np.column_stack([occurrences.start[own], occurrences.stop[own]])


def marker_for(entry: Entry) -> Marker:
    ranking = entry.ranking
    layout = contents(ranking.log)
    background = ranking.details["background"] if entry.is_task else ()
    return Marker(layout.operations, layout.codes(entry.members), layout.codes(background))
