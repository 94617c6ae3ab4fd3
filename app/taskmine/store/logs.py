"""Logs into the database, and out again whole or a few sessions at a time."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from taskmine.analysis.overview import leading_sessions, operation_table, overview
from taskmine.errors import NotFoundError
from taskmine.log import Log, offsets_of
from taskmine.store.cache import Value, remembered
from taskmine.store.packing import pack, unpack
from taskmine.store.tables.base import Base
from taskmine.store.tables.datasets import LogBlock, StoredLog

BLOCK_EVENTS = 8_192
LONG_BLOCK_EVENTS = 100_000  # A block holds whole sessions. Those of so long ones are kept in memory.
TRANSACTION_BYTES = 2_000_000  # Small enough that a rating never waits long for SQLite's one writer.


@dataclass(frozen=True)
class Contents:
    """A stored log's operations, and where its blocks start."""

    operation_table: pl.DataFrame
    operations: tuple[str, ...]
    code_of: dict[str, int]
    first_sessions: NDArray[np.int64]
    first_events: NDArray[np.int64]

    def codes(self, names: Iterable[str]) -> frozenset[int]:
        return frozenset(self.code_of[name] for name in names if name in self.code_of)

    def blocks_of(self, indexes: Sequence[int]) -> list[int]:
        numbers: list[int] = (np.searchsorted(self.first_sessions, indexes, side="right") - 1).tolist()
        return numbers


@dataclass(frozen=True)
class StoredSession:
    index: int
    id: str
    user: str | None
    attributes: dict[str, str]
    first_event: int  # Its place in the whole log's events.
    events: NDArray[np.int32]
    times: pl.Series | None


def stage_log(db: Session, log: Log, *, dataset_id: int, variant: str, lease: str) -> StoredLog:
    """Write a log that nobody sees until `staged_by` is cleared."""
    firsts = np.flatnonzero(np.diff(log.offsets[:-1] // BLOCK_EVENTS, prepend=-1))
    operations, sessions_by_operation = operation_table(log)
    stored = StoredLog(
        dataset_id=dataset_id,
        variant=variant,
        staged_by=lease,
        sessions=len(log),
        events=len(log.events),
        operations=len(log.operations),
        overview=asdict(overview(log)),
        operation_table=pack(operations),
        leading_sessions=pack(leading_sessions(log, sessions_by_operation)),
        block_table=pack(pl.DataFrame({"session": firsts, "event": log.offsets[firsts]})),
    )
    db.add(stored)
    db.commit()
    sessions = pl.DataFrame(
        {"length": log.lengths, "id": log.session_ids}
        | ({} if log.users is None else {"user": log.users})
        | {f"@{column.name}": column for column in log.attributes}
    )
    codes = log.events.astype(np.min_scalar_type(len(log.operations)))
    events = pl.DataFrame({"operation": codes} | ({} if log.times is None else {"time": log.times}))
    blocks = (
        {
            "log_id": stored.id,
            "number": number,
            "sessions": pack(sessions[first:last]),
            "events": pack(events[int(log.offsets[first]) : int(log.offsets[last])]),
        }
        for number, (first, last) in enumerate(
            zip(firsts.tolist(), [*firsts[1:].tolist(), len(log)], strict=True)
        )
    )
    insert_in_steps(db, LogBlock, blocks)
    return stored


def insert_in_steps(db: Session, table: type[Base], rows: Iterable[dict[str, Any]]) -> None:
    """Insert in short transactions, preparing each before the write lock is taken."""
    batch: list[dict[str, Any]] = []
    size = 0
    for row in rows:
        batch.append(row)
        size += 1_000 + sum(len(value) for value in row.values() if isinstance(value, bytes))
        if size >= TRANSACTION_BYTES:
            db.execute(insert(table), batch)
            db.commit()
            batch, size = [], 0
    if batch:
        db.execute(insert(table), batch)
    db.commit()


def contents(stored: StoredLog) -> Contents:
    def read() -> Contents:
        table, blocks = unpack(stored.operation_table), unpack(stored.block_table)
        names = tuple(table["name"].to_list())
        code_of = dict(zip(names, range(len(names)), strict=True))
        return Contents(table, names, code_of, blocks["session"].to_numpy(), blocks["event"].to_numpy())

    return remembered(("contents", stored.uid), read, size=300 * stored.operations)


def load_log(db: Session, stored: StoredLog) -> Log:
    """The whole log. Pages should prefer `load_sessions`, whose cost does not grow with it."""
    return remembered(("log", stored.uid), lambda: _read_log(db, stored), size=_memory_of(stored))


def keep_in_memory(stored: StoredLog, log: Log) -> None:
    """Spare the next job in this process from reading back a log that was just stored."""
    remembered(("log", stored.uid), lambda: log, size=_memory_of(stored))


def load_sessions(db: Session, stored: StoredLog, indexes: Sequence[int]) -> list[StoredSession]:
    """The sessions at these positions, in one query."""
    for index in indexes:
        if not 0 <= index < stored.sessions:
            raise NotFoundError(f"There is no session number {index}: this log has {stored.sessions:,}.")
    layout = contents(stored)
    numbers = layout.blocks_of(indexes)
    blocks = _load_blocks(db, stored, set(numbers))
    found = []
    for index, number in zip(indexes, numbers, strict=True):
        sessions, events = blocks[number]
        place = index - int(layout.first_sessions[number])
        row = sessions.row(place, named=True)
        start = int(sessions["length"][:place].sum())
        own = events.slice(start, row["length"])
        found.append(
            StoredSession(
                index=index,
                id=row["id"],
                user=row.get("user"),
                attributes={name[1:]: value for name, value in row.items() if name[0] == "@" and value},
                first_event=int(layout.first_events[number]) + start,
                events=own["operation"].to_numpy().astype(np.int32),
                times=own.get_column("time", default=None),
            )
        )
    return found


def _load_blocks(
    db: Session, stored: StoredLog, numbers: set[int]
) -> dict[int, tuple[pl.DataFrame, pl.DataFrame]]:
    def read() -> dict[int, tuple[pl.DataFrame, pl.DataFrame]]:
        query = select(LogBlock.number, LogBlock.sessions, LogBlock.events).filter_by(log_id=stored.id)
        rows = db.execute(query.where(LogBlock.number.in_(numbers)))
        return {number: (unpack(sessions), unpack(events)) for number, sessions, events in rows}

    return kept_if_long("blocks", stored, numbers, read)


def kept_if_long(kind: Hashable, stored: StoredLog, numbers: set[int], read: Callable[[], Value]) -> Value:
    """What is read from these blocks. It stays in memory if they are long."""
    events = int(np.diff(contents(stored).first_events, append=stored.events)[list(numbers)].sum())
    if events < LONG_BLOCK_EVENTS * len(numbers) or not numbers:
        return read()
    return remembered((kind, stored.uid, *sorted(numbers)), read, size=16 * events)


def _memory_of(stored: StoredLog) -> int:
    return 16 * stored.events + 100 * stored.sessions


def _read_log(db: Session, stored: StoredLog) -> Log:
    query = select(LogBlock.sessions, LogBlock.events).where(LogBlock.log_id == stored.id)
    events = np.empty(stored.events, np.int32)
    times = None if stored.overview["first_time"] is None else np.empty(stored.events, np.int64)
    parts, filled = [], 0
    for packed_sessions, packed_events in db.execute(
        query.order_by(LogBlock.number).execution_options(yield_per=64)
    ):
        parts.append(unpack(packed_sessions))
        block = unpack(packed_events)
        events[filled : filled + len(block)] = block["operation"].to_numpy()
        if times is not None:
            times[filled : filled + len(block)] = block["time"].to_numpy()
        filled += len(block)
    if filled < stored.events:
        raise NotFoundError("The dataset was deleted while it was being read.")
    sessions = pl.concat(parts).rechunk()
    return Log(
        operations=contents(stored).operations,
        events=events,
        offsets=offsets_of(sessions["length"].to_numpy()),
        session_ids=sessions["id"],
        users=sessions.get_column("user", default=None),
        times=times,
        attributes=pl.DataFrame({column.name[1:]: column for column in sessions if column.name[0] == "@"}),
    )
