"""A stored log, a few sessions at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sqlalchemy import select
from sqlalchemy.orm import Session

from taskmine.errors import NotFoundError
from taskmine.log import offsets_of
from taskmine.store.cache import remembered, remembered_parts
from taskmine.store.logs import contents
from taskmine.store.packing import unpack
from taskmine.store.strips import DELETED, load_slices
from taskmine.store.tables.datasets import LogBlock, StoredLog


@dataclass(frozen=True)
class StoredSession:
    index: int
    id: str
    user: str | None
    attributes: dict[str, str]
    first_event: int  # Its place in the whole log's events.
    events: NDArray[np.integer]

    @property
    def places(self) -> range:
        """Those of its events in the whole log."""
        return range(self.first_event, self.first_event + len(self.events))


class _Block(NamedTuple):
    sessions: pl.DataFrame
    columns: list[str]
    offsets: NDArray[np.int64]
    events: NDArray[np.integer]


def load_sessions(db: Session, stored: StoredLog, indexes: Sequence[int]) -> list[StoredSession]:
    """The sessions at these positions, in one query."""
    for index in indexes:
        if not 0 <= index < stored.sessions:
            raise NotFoundError(f"There is no session number {index}: this log has {stored.sessions:,}.")
    layout = contents(stored)
    numbers = layout.blocks_of(indexes)
    blocks = remembered_parts(("blocks", stored.uid), numbers, lambda missing: _read(db, stored, missing))
    found = []
    for index, number in zip(indexes, numbers, strict=True):
        block, place = blocks[number], index - int(layout.first_sessions[number])
        row = dict(zip(block.columns, block.sessions.row(place), strict=True))
        start, stop = block.offsets[place : place + 2].tolist()
        found.append(
            StoredSession(
                index=index,
                id=row["id"],
                user=row.get("user"),
                attributes={name[1:]: value for name, value in row.items() if name[0] == "@" and value},
                first_event=int(layout.first_events[number]) + start,
                events=block.events[start:stop],
            )
        )
    return found


def time_span(db: Session, stored: StoredLog, session: StoredSession) -> list[int]:
    """The times of its first and last events, if the log has times."""
    ends = [session.places[:1], session.places[-1:]] if stored.has_times else []
    return [int(time) for (time,) in load_slices(db, stored, "times", ends)]


def session_lengths(stored: StoredLog) -> NDArray[np.integer]:
    return remembered(
        ("lengths", stored.uid),
        lambda: unpack(stored.lengths).to_series().to_numpy(),
        size=4 * stored.sessions,
    )


def _read(db: Session, stored: StoredLog, numbers: set[int]) -> Iterator[tuple[int, _Block, int]]:
    query = select(LogBlock.number, LogBlock.sessions, LogBlock.events).filter_by(log_id=stored.id)
    rows = db.execute(query.where(LogBlock.number.in_(numbers))).all()
    if len(rows) < len(numbers):
        raise NotFoundError(DELETED)
    for number, packed_sessions, packed_events in rows:
        sessions = unpack(packed_sessions)
        events = unpack(packed_events).to_series().to_numpy()
        block = _Block(sessions, sessions.columns, offsets_of(sessions["length"].to_numpy()), events)
        yield number, block, 3 * len(packed_sessions) + events.nbytes
