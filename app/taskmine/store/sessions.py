"""A stored log, a few sessions at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from taskmine.errors import NotFoundError
from taskmine.store.cache import remembered, remembered_parts
from taskmine.store.logs import contents
from taskmine.store.packing import unpack
from taskmine.store.strips import DELETED, load_slices
from taskmine.store.tables.datasets import LogBlock, StoredLog

_BLOCKS = select(LogBlock.number, LogBlock.sessions, LogBlock.events).where(
    LogBlock.log_id == bindparam("log"), LogBlock.number.in_(bindparam("numbers"))
)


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


def load_sessions(db: Session, stored: StoredLog, indexes: Sequence[int]) -> list[StoredSession]:
    """The sessions at these positions, in one query."""
    for index in indexes:
        if not 0 <= index < stored.sessions:
            raise NotFoundError(f"There is no session number {index}: this log has {stored.sessions:,}.")
    found = remembered_parts(("sessions", stored.uid), indexes, partial(_read, db, stored))
    if len(found) < len(set(indexes)):
        raise NotFoundError(DELETED)
    return [found[index] for index in indexes]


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


def _read(db: Session, stored: StoredLog, indexes: set[int]) -> Iterator[tuple[int, StoredSession, int]]:
    layout = contents(stored)
    wanted = layout.by_block(indexes)
    for number, packed_sessions, packed_events in db.execute(
        _BLOCKS, {"log": stored.id, "numbers": [*wanted]}
    ):
        sessions, codes = unpack(packed_sessions), unpack(packed_events).to_series().to_numpy()
        lengths = sessions["length"].to_numpy()
        for index in wanted[number]:
            place = index - int(layout.first_sessions[number])
            row, start = sessions.row(place, named=True), int(lengths[:place].sum())
            session = StoredSession(
                index=index,
                id=row["id"],
                user=row.get("user"),
                attributes={name[1:]: value for name, value in row.items() if name[0] == "@" and value},
                first_event=int(layout.first_events[number]) + start,
                events=codes[start : start + row["length"]].copy(),  # A view would keep the block in memory.
            )
            yield index, session, session.events.nbytes
