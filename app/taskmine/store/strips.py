"""A log's long arrays, stored in strips of equal length, so that a slice of one costs a strip or two."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select
from sqlalchemy.orm import Session

from taskmine.errors import NotFoundError
from taskmine.store.cache import remembered_parts
from taskmine.store.packing import pack, steps_of, unpack
from taskmine.store.tables.datasets import LogStrip, StoredLog

STRIP_VALUES = 8_192
DELETED = "The dataset was deleted while it was being read."

# Each event's time; and the sessions that hold each operation, one operation after another.
Array = Literal["times", "holders"]


def strips_of(stored: StoredLog, array: Array, values: NDArray[np.integer]) -> Iterator[dict[str, Any]]:
    for number, start in enumerate(range(0, len(values), STRIP_VALUES)):
        steps = pack(steps_of(values[start : start + STRIP_VALUES]).to_frame("step"), compressed=True)
        yield {"log_id": stored.id, "name": array, "number": number, "steps": steps}


def load_slices(
    db: Session, stored: StoredLog, array: Array, slices: Sequence[range]
) -> list[NDArray[np.int64]]:
    """These stretches of the array, in one query."""

    def read(numbers: set[int]) -> Iterator[tuple[int, NDArray[np.int64], int]]:
        query = select(LogStrip.number, LogStrip.steps).filter_by(log_id=stored.id, name=array)
        rows = db.execute(query.where(LogStrip.number.in_(numbers))).all()
        if len(rows) < len(numbers):
            raise NotFoundError(DELETED)
        return ((number, _values_of(steps), 8 * STRIP_VALUES) for number, steps in rows)

    strips = remembered_parts((array, stored.uid), (n for each in slices for n in _strips_under(each)), read)

    def joined(wanted: range) -> NDArray[np.int64]:
        pieces = (
            strips[number][max(wanted.start - number * STRIP_VALUES, 0) : wanted.stop - number * STRIP_VALUES]
            for number in _strips_under(wanted)
        )
        return np.concatenate([np.empty(0, np.int64), *pieces])

    return [joined(each) for each in slices]


def load_array(db: Session, stored: StoredLog, array: Array, length: int) -> NDArray[np.int64]:
    query = select(LogStrip.steps).filter_by(log_id=stored.id, name=array).order_by(LogStrip.number)
    values, filled = np.empty(length, np.int64), 0
    for steps in db.scalars(query.execution_options(yield_per=64)):
        strip = _values_of(steps)
        values[filled : filled + len(strip)] = strip
        filled += len(strip)
    if filled < length:
        raise NotFoundError(DELETED)
    return values


def _strips_under(wanted: range) -> range:
    return range(wanted.start // STRIP_VALUES, (wanted.stop - 1) // STRIP_VALUES + 1) if wanted else range(0)


def _values_of(steps: bytes) -> NDArray[np.int64]:
    return np.cumsum(unpack(steps).to_series().to_numpy(), dtype=np.int64)
