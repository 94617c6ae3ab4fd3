"""One whole session, with a pattern's windows or every task bracketed."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy.orm import Session

from taskmine.runs.entries import Entry, entries_at
from taskmine.runs.evidence import marker_for, windows_in
from taskmine.runs.occurrences import occurrences_in
from taskmine.store.sessions import StoredSession
from taskmine.store.tables.runs import Run
from taskmine.web.paging import Paging
from taskmine.web.steps import Fold, Marker, Step


@dataclass(frozen=True)
class Bracket:
    entry: Entry
    start: int
    stop: int


@dataclass(frozen=True)
class Passage:
    entry: Entry | None
    steps: list[Step | Fold]


def task_brackets(db: Session, run: Run, session: StoredSession, paging: Paging) -> list[Bracket]:
    """The occurrences that touch this page of the session's events, but for dismissed tasks."""
    if (ranking := run.ranking("tasks")) is None:
        return []
    [(task, start, stop)] = occurrences_in(db, ranking, [session])
    shown = (stop > paging.offset) & (start < paging.stop)
    entries = entries_at(db, ranking, task[shown].tolist())
    spans = zip(task[shown].tolist(), start[shown].tolist(), stop[shown].tolist(), strict=True)
    return [Bracket(entries[position], *span) for position, *span in spans if not entries[position].dismissed]


def window_brackets(db: Session, entry: Entry, session: StoredSession, paging: Paging) -> list[Bracket]:
    [found] = windows_in(db, entry, [session])
    shown = found[(found[:, 1] > paging.offset) & (found[:, 0] < paging.stop)]
    return [Bracket(entry, start, stop) for start, stop in shown.tolist()]


def passages(
    session: StoredSession, brackets: Sequence[Bracket], outside: Marker, paging: Paging
) -> list[Passage]:
    """A page of the session, cut at the brackets. Windows can overlap; the earlier one is then drawn."""
    markers = {
        entry.id: marker_for(entry) for entry in {each.entry.id: each.entry for each in brackets}.values()
    }
    events, done = session.events[: paging.stop], paging.offset
    result: list[Passage] = []
    for bracket in brackets:
        if result and bracket.start < done:
            continue
        start = max(bracket.start, done)
        result.append(Passage(None, outside.unfold(events, done, start, "after", paging.limit)))
        inside = markers[bracket.entry.id].unfold(events, start, bracket.stop, "inside", paging.limit)
        result.append(Passage(bracket.entry, inside))
        done = bracket.stop
    return [*result, Passage(None, outside.unfold(events, done, len(events), "after", paging.limit))]
