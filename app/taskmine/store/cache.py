"""Stored logs and results never change, so each process keeps the last few unpacked."""

from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any, TypeVar

from cachetools import LRUCache

CAPACITY_BYTES = 1_500_000_000

Value = TypeVar("Value")

_entries: LRUCache[Hashable, tuple[Any, int]] = LRUCache(CAPACITY_BYTES, getsizeof=lambda entry: entry[1])
_lock = Lock()


def remembered(key: Hashable, make: Callable[[], Value], *, size: int) -> Value:
    """`make()`, or what it gave before. `size` estimates its bytes."""
    with _lock:
        entry = _entries.get(key)
    if entry is None:
        entry = (make(), min(size + 10_000, CAPACITY_BYTES * 3 // 4))
        with _lock:
            _entries[key] = entry
    value: Value = entry[0]
    return value


def forget_all() -> None:
    with _lock:
        _entries.clear()
