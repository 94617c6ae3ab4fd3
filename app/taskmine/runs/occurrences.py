"""A task list's occurrences, stored in blocks that line up with the log's."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl
from sqlalchemy import select
from sqlalchemy.orm import Session

from taskmine.mining.tasks.model import Occurrences
from taskmine.store.cache import remembered, remembered_parts
from taskmine.store.database import insert_in_steps
from taskmine.store.logs import contents
from taskmine.store.packing import pack, unpack
from taskmine.store.sessions import StoredSession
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

    def read() -> Occurrences:
        query = select(OccurrenceBlock.occurrences).filter_by(ranking_id=ranking.id)
        blocks = [unpack(packed) for packed in db.scalars(query.order_by(OccurrenceBlock.number))]
        return _as_occurrences(pl.concat(blocks)) if blocks else Occurrences.none()

    return remembered(("occurrences", ranking.log.uid, ranking.id), read, size=5 * ranking.log.events)


def occurrences_in(db: Session, ranking: Ranking, sessions: Sequence[StoredSession]) -> list[Occurrences]:
    """Those of each session, with positions counted from its start."""

    def read(numbers: set[int]) -> Iterator[tuple[int, Occurrences, int]]:
        query = select(OccurrenceBlock.number, OccurrenceBlock.occurrences).filter_by(ranking_id=ranking.id)
        for number, packed in db.execute(query.where(OccurrenceBlock.number.in_(numbers))).all():
            yield number, _as_occurrences(unpack(packed)), len(packed)

    numbers = contents(ranking.log).blocks_of([each.index for each in sessions])
    blocks = remembered_parts(("occurrence blocks", ranking.log.uid, ranking.id), numbers, read)
    found = []
    for session, number in zip(sessions, numbers, strict=True):
        task, start, stop = blocks.get(number) or Occurrences.none()  # The run may just have been deleted.
        first = session.first_event
        own = slice(*start.searchsorted([first, first + len(session.events)]).tolist())
        found.append(Occurrences(task[own], start[own] - first, stop[own] - first))
    return found


def _as_occurrences(table: pl.DataFrame) -> Occurrences:
    return Occurrences(*(column.to_numpy() for column in table.get_columns()))
