"""The sessions and windows behind a pattern, by the definitions of the method that found it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from taskmine.mining.methods import METHODS

if TYPE_CHECKING:
    from taskmine.log import Log
    from taskmine.mining.index import LogIndex

Windows: TypeAlias = tuple[int, list[tuple[int, int]]]


class Support(NamedTuple):
    sessions: NDArray[np.int32]  # Ascending.
    outliers: NDArray[np.int32]  # Per supporting session.


class Evidence(Protocol):
    """What a method defines, so that its patterns can be shown."""

    def supporting(self, index: LogIndex, members: NDArray[np.int32]) -> Support: ...

    def windows(self, events: NDArray[np.integer], members: NDArray[np.int32]) -> Windows: ...

    def score(self, size: int, histogram: NDArray[np.integer]) -> float: ...


def supporting(
    log: Log, operations: Sequence[str], method: str = "cohesion", min_ratio: float | None = None
) -> Support:
    """The sessions that hold the pattern, and its outliers in each. Empty if an operation is absent."""
    from taskmine.mining.index import index_of

    if not operations or any(name not in log.code_of for name in operations):
        return Support(np.empty(0, np.int32), np.empty(0, np.int32))
    members = np.array([log.code_of[name] for name in operations], np.int32)
    return _evidence_of(method, min_ratio).supporting(index_of(log), members)


def windows(events: ArrayLike, members: ArrayLike, method: str = "cohesion") -> Windows:
    """One session's outliers, and its windows as slices. No windows if it does not hold the pattern.

    >>> windows([7, 1, 1, 9, 2, 7], [1, 2])
    (1, [(1, 5)])
    """
    return _evidence_of(method).windows(np.asarray(events), np.asarray(members, np.int32))


def score(method: str, size: int, histogram: ArrayLike) -> float:
    """A pattern's score, from the `bincount` of its outliers over at least one session."""
    return _evidence_of(method).score(size, np.asarray(histogram))


def _evidence_of(method: str, min_ratio: float | None = None) -> Evidence:
    from taskmine.mining import membership, stretches

    if method in ("tasks", "cohesion"):
        return membership
    return stretches.Stretches(METHODS[method], min_ratio)
