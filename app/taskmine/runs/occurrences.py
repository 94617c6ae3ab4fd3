"""A task list's occurrences, stored in blocks that line up with the log's."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl
from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from taskmine.mining.tasks.model import Occurrences
from taskmine.store.cache import remembered, remembered_parts
from taskmine.store.database import insert_in_steps
from taskmine.store.logs import contents
from taskmine.store.packing import pack, unpack
from taskmine.store.sessions import StoredSession
from taskmine.store.tables.runs import OccurrenceBlock, Ranking

_BLOCKS = select(OccurrenceBlock.number, OccurrenceBlock.occurrences).where(
    OccurrenceBlock.ranking_id == bindparam("ranking"), OccurrenceBlock.number.in_(bindparam("numbers"))
)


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

    places = {each.index: each.places for each in sessions}

    def read(indexes: set[int]) -> Iterator[tuple[int, Occurrences, int]]:
        wanted = contents(ranking.log).by_block(indexes)
        for number, packed in db.execute(_BLOCKS, {"ranking": ranking.id, "numbers": [*wanted]}):
            task, start, stop = _as_occurrences(unpack(packed))
            for index in wanted[number]:
                first = places[index].start
                own = slice(*start.searchsorted([first, places[index].stop]).tolist())
                found = Occurrences(task[own].copy(), start[own] - first, stop[own] - first)
                yield index, found, 20 * len(found.task)

    known = remembered_parts(("occurrences by session", ranking.log.uid, ranking.id), places, read)
    # They are missing only if the run has just been deleted.
    return [known.get(each.index) or Occurrences.none() for each in sessions]


def _as_occurrences(table: pl.DataFrame) -> Occurrences:
    return Occurrences(*(column.to_numpy() for column in table.get_columns()))
