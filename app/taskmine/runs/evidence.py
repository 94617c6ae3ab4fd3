"""A pattern's supporting sessions, and its windows in them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from fastapi import Depends, Query
from sqlalchemy.orm import Session

from taskmine.analysis.sampling import Order, View
from taskmine.mining.evidence import Support, windows
from taskmine.runs.digests import SAMPLED_SESSIONS, digest_for, seed_of, whole_support
from taskmine.runs.entries import Entry
from taskmine.runs.occurrences import occurrences_in
from taskmine.store.logs import StoredSession, contents, load_sessions
from taskmine.store.packing import unpack
from taskmine.store.tables.base import LARGEST_ID
from taskmine.store.tables.runs import Digest
from taskmine.web.paging import Paging, Slice
from taskmine.web.steps import Marker

Outliers = Annotated[int, Query(ge=0, le=LARGEST_ID)]


@dataclass(frozen=True)
class Example:
    session: StoredSession
    outliers: int
    windows: list[tuple[int, int]]  # A task's are its occurrences.
    best: tuple[int, int]  # The first window that has just that many outliers.


async def _view(
    order: Annotated[Order, Query(description="Seeded random, or by outliers.")] = "random",
    min_outliers: Outliers = 0,
    max_outliers: Outliers = LARGEST_ID,
) -> View:
    return View(order, min_outliers, max_outliers)


Viewed = Annotated[View, Depends(_view)]


def examples(db: Session, entry: Entry, view: View, paging: Paging) -> Slice[Example]:
    support, total = _enough_support(db, entry, digest_for(db, entry), view, paging.stop)
    rows = view.first(support, paging.stop, seed_of(entry))[paging.offset :]
    sessions = load_sessions(db, entry.pattern.ranking.log, support.sessions[rows].tolist())
    marker = marker_for(entry)
    expected = list(marker.members | marker.background)
    items = []
    for session, count, found in zip(
        sessions, support.outliers[rows], windows_in(db, entry, sessions), strict=True
    ):
        best = found[0]
        if entry.is_task:
            outliers_before = np.append(0, np.cumsum(~np.isin(session.events, expected)))
            best = found[np.diff(outliers_before[np.array(found)]).argmin()]
        items.append(Example(session, int(count), found, best))
    return paging.holding(items, total)


def windows_in(db: Session, entry: Entry, sessions: Sequence[StoredSession]) -> list[list[tuple[int, int]]]:
    ranking = entry.pattern.ranking
    if not entry.is_task:
        codes = [contents(ranking.log).code_of[name] for name in entry.pattern.operations]
        return [windows(session.events, codes, ranking.method)[1] for session in sessions]
    found = []
    for task, start, stop in occurrences_in(db, ranking, sessions):
        own = np.isin(task, entry.positions)
        found.append(list(zip(start[own].tolist(), stop[own].tolist(), strict=True)))
    return found


def marker_for(entry: Entry) -> Marker:
    ranking = entry.pattern.ranking
    layout = contents(ranking.log)
    background = ranking.details["background"] if entry.is_task else ()
    return Marker(layout.operations, layout.codes(entry.members), layout.codes(background))


def _enough_support(
    db: Session, entry: Entry, digest: Digest, view: View, needed: int
) -> tuple[Support, int]:
    """The stored sample if it holds the view's first sessions, else them all; and the view's total."""
    support = Support(*(column.to_numpy() for column in unpack(digest.sample)))
    if len(support.sessions) < digest.figures["sessions"]:
        sampled = {View(order): digest.figures["sessions"] for order in ("random", "best", "worst")}
        sampled |= {
            View("random", each["low"], each["high"]): each["count"] for each in digest.figures["bins"]
        }
        if view in sampled and needed <= SAMPLED_SESSIONS:
            return support, sampled[view]
        support = whole_support(db, entry)
    return support, int(
        ((support.outliers >= view.min_outliers) & (support.outliers <= view.max_outliers)).sum()
    )
