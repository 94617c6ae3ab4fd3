"""A task list's occurrences, stored in blocks that line up with the log's."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import polars as pl
from sqlalchemy import select
from sqlalchemy.orm import Session

from taskmine.mining.tasks.model import Occurrences
from taskmine.store.cache import remembered
from taskmine.store.logs import StoredSession, contents, insert_in_steps, kept_if_long
from taskmine.store.packing import pack, unpack
from taskmine.store.tables.runs import OccurrenceBlock, Ranking


def stage_occurrences(db: Session, ranking: Ranking, occurrences: Occurrences) -> None:
    table = pl.DataFrame(occurrences._asdict())
    edges = [*np.searchsorted(occurrences.start, contents(ranking.log).first_events).tolist(), len(table)]
    blocks = (
        {
            "ranking_id": ranking.id,
            "number": number,
            "occurrences": pack(table[edges[number] : edges[number + 1]]),
        }
        for number in range(len(edges) - 1)
    )
    insert_in_steps(db, OccurrenceBlock, blocks)


def load_occurrences(db: Session, ranking: Ranking) -> Occurrences:
    """All of them, with positions in the whole log."""
    key = ("occurrences", ranking.log.uid, ranking.id)
    return remembered(key, lambda: _read(db, ranking, None), size=5 * ranking.log.events)


def occurrences_in(db: Session, ranking: Ranking, sessions: Sequence[StoredSession]) -> list[Occurrences]:
    """Those of each session, with positions counted from its start."""
    numbers = set(contents(ranking.log).blocks_of([each.index for each in sessions]))
    read = partial(_read, db, ranking, numbers)
    task, start, stop = kept_if_long(("occurrences", ranking.id), ranking.log, numbers, read)
    found = []
    for session in sessions:
        first = session.first_event
        own = slice(*np.searchsorted(start, [first, first + len(session.events)]))
        found.append(Occurrences(task[own], start[own] - first, stop[own] - first))
    return found


def _read(db: Session, ranking: Ranking, numbers: set[int] | None) -> Occurrences:
    query = select(OccurrenceBlock.occurrences).where(OccurrenceBlock.ranking_id == ranking.id)
    if numbers is not None:
        query = query.where(OccurrenceBlock.number.in_(numbers))
    blocks = [unpack(packed) for packed in db.scalars(query.order_by(OccurrenceBlock.number))]
    return Occurrences(*(column.to_numpy() for column in pl.concat(blocks))) if blocks else Occurrences.none()
