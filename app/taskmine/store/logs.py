"""Logs into the database, and out again whole."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sqlalchemy import select
from sqlalchemy.orm import Session

from taskmine.analysis.overview import overview
from taskmine.errors import NotFoundError
from taskmine.log import Log, offsets_of
from taskmine.store.cache import remembered
from taskmine.store.database import insert_in_steps
from taskmine.store.packing import pack, unpack
from taskmine.store.strips import DELETED, load_array, strips_of
from taskmine.store.tables.datasets import LogBlock, LogStrip, StoredLog

BLOCK_EVENTS = 8_192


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

    def by_block(self, indexes: Iterable[int]) -> dict[int, list[int]]:
        """The sessions under the numbers of the blocks that hold them."""
        blocks: dict[int, list[int]] = {}
        for index in indexes:
            blocks.setdefault(int(self.first_sessions.searchsorted(index, "right")) - 1, []).append(index)
        return blocks

    def holders_of(self, operation: str) -> range:
        """Where its sessions lie in the log's "holders" array."""
        code, sessions = self.code_of[operation], self.operation_table["sessions"].to_numpy()
        return range(int(sessions[:code].sum()), int(sessions[: code + 1].sum()))


def stage_log(db: Session, log: Log, *, dataset_id: int, variant: str, lease: str) -> StoredLog:
    """Write a log that nobody sees until `staged_by` is cleared."""
    from taskmine.mining.index import index_of  # It loads numba, which pages do without.

    index = index_of(log)
    firsts = np.flatnonzero(np.diff(log.offsets[:-1] // BLOCK_EVENTS, prepend=-1))
    events = np.zeros(len(log.operations), np.int64)
    np.add.at(events, log.events, 1)
    stored = StoredLog(
        dataset_id=dataset_id,
        variant=variant,
        staged_by=lease,
        sessions=len(log),
        events=len(log.events),
        operations=len(log.operations),
        overview=asdict(overview(log)),
        operation_table=pack(
            pl.DataFrame({"name": log.operations, "events": events, "sessions": index.supports})
        ),
        lengths=pack(pl.Series("length", log.lengths).shrink_dtype().to_frame()),
        block_table=pack(pl.DataFrame({"session": firsts, "event": log.offsets[firsts]})),
    )
    db.add(stored)
    db.commit()
    insert_in_steps(db, LogBlock, _blocks_of(stored, log, firsts.tolist()))
    insert_in_steps(db, LogStrip, strips_of(stored, "holders", index.holders))
    if log.times is not None:
        insert_in_steps(db, LogStrip, strips_of(stored, "times", log.times))
    return stored


def contents(stored: StoredLog) -> Contents:
    def read() -> Contents:
        table, blocks = unpack(stored.operation_table), unpack(stored.block_table)
        names = tuple(table["name"].to_list())
        code_of = dict(zip(names, range(len(names)), strict=True))
        return Contents(table, names, code_of, blocks["session"].to_numpy(), blocks["event"].to_numpy())

    return remembered(("contents", stored.uid), read, size=300 * stored.operations)


def load_log(db: Session, stored: StoredLog) -> Log:
    """The whole log. Pages use `store.sessions`, whose cost does not grow with it."""
    return remembered(("log", stored.uid), lambda: _read_log(db, stored), size=_memory_of(stored))


def keep_in_memory(stored: StoredLog, log: Log) -> None:
    """Spare the next job in this process from reading back a log that was just stored."""
    remembered(("log", stored.uid), lambda: log, size=_memory_of(stored))


def _memory_of(stored: StoredLog) -> int:
    return 16 * stored.events + 100 * stored.sessions


def _blocks_of(stored: StoredLog, log: Log, firsts: list[int]) -> Iterator[dict[str, Any]]:
    sessions = pl.DataFrame(
        {"length": log.lengths, "id": log.session_ids}
        | ({} if log.users is None else {"user": log.users})
        | {f"@{column.name}": column for column in log.attributes}
    )
    events = pl.DataFrame({"operation": log.events.astype(np.min_scalar_type(len(log.operations)))})
    for number, (first, last) in enumerate(zip(firsts, [*firsts[1:], len(log)], strict=True)):
        yield {
            "log_id": stored.id,
            "number": number,
            "sessions": pack(sessions[first:last]),
            "events": pack(events[int(log.offsets[first]) : int(log.offsets[last])]),
        }


def _read_log(db: Session, stored: StoredLog) -> Log:
    query = select(LogBlock.sessions, LogBlock.events).where(LogBlock.log_id == stored.id)
    events = np.empty(stored.events, np.int32)
    parts, filled = [], 0
    for packed_sessions, packed_events in db.execute(
        query.order_by(LogBlock.number).execution_options(yield_per=64)
    ):
        parts.append(unpack(packed_sessions))
        codes = unpack(packed_events).to_series().to_numpy()
        events[filled : filled + len(codes)] = codes
        filled += len(codes)
    if filled < stored.events:
        raise NotFoundError(DELETED)
    sessions = pl.concat(parts).rechunk()
    return Log(
        operations=contents(stored).operations,
        events=events,
        offsets=offsets_of(sessions["length"].to_numpy()),
        session_ids=sessions["id"],
        users=sessions.get_column("user", default=None),
        times=load_array(db, stored, "times", stored.events) if stored.has_times else None,
        attributes=pl.DataFrame({column.name[1:]: column for column in sessions if column.name[0] == "@"}),
    )
