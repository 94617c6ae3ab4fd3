"""Stored logs and results never change, so each process keeps the last few unpacked."""

from collections.abc import Callable, Hashable, Iterable
from threading import Lock
from typing import Any, TypeVar

from cachetools import LRUCache

CAPACITY_BYTES = 1_500_000_000

Value = TypeVar("Value")

_entries: LRUCache[Hashable, tuple[Any, int]] = LRUCache(CAPACITY_BYTES, getsizeof=lambda entry: entry[1])
_lock = Lock()


def remembered(key: Hashable, make: Callable[[], Value], *, size: int) -> Value:
    """`make()`, or what it gave before. `size` estimates its bytes."""
    return remembered_parts(key, [0], lambda _: [(0, make(), size)])[0]


def remembered_parts(
    key: Hashable, numbers: Iterable[int], read: Callable[[set[int]], Iterable[tuple[int, Value, int]]]
) -> dict[int, Value]:
    """Numbered parts of one thing. `read` gives the number, value and bytes of those not in memory."""
    wanted = set(numbers)
    with _lock:
        parts = {number: entry[0] for number in wanted if (entry := _entries.get((key, number)))}
    if missing := wanted - parts.keys():
        for number, value, size in read(missing):
            parts[number] = value
            with _lock:
                _entries[key, number] = (value, min(size + 10_000, CAPACITY_BYTES * 3 // 4))
    return parts


def forget_all() -> None:
    with _lock:
        _entries.clear()
