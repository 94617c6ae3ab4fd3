"""Which supporting sessions to show first."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from taskmine.mining.evidence import Support

Order = Literal["random", "best", "worst"]


@dataclass(frozen=True)
class View:
    order: Order = "random"
    min_outliers: int = 0
    max_outliers: int = 2**31 - 1

    def holds(self, support: Support) -> NDArray[np.bool_]:
        return (support.outliers >= self.min_outliers) & (support.outliers <= self.max_outliers)

    def first(self, support: Support, count: int, seed: int, skip: int = 0) -> NDArray[np.intp]:
        """Indexes into `support`, from the `skip`th. Any subset of the sessions keeps their order."""
        rows = np.flatnonzero(self.holds(support))
        keys = _scrambled(support.sessions[rows], seed)
        if self.order != "random":
            outliers = support.outliers[rows].astype(np.int64)
            keys = ((outliers if self.order == "best" else -outliers) << 32) + keys
        if skip >= min(count, len(keys)):
            return rows[:0]
        # Keys differ, so two of them bound the page, and only the page needs sorting.
        low, high = (np.partition(keys, place)[place] for place in (skip, min(count, len(keys)) - 1))
        page = np.flatnonzero((keys >= low) & (keys <= high))
        return rows[page[np.argsort(keys[page])]]


def _scrambled(values: NDArray[np.int32], seed: int) -> NDArray[np.integer]:
    """A one-to-one hash, which shuffles alike in every release and on every machine."""
    mixed = values.astype(np.uint32) + np.uint32(seed % 2**32)
    for _ in range(2):
        mixed ^= mixed >> 16
        mixed *= np.uint32(0x45D9F3B)
    return mixed ^ (mixed >> 16)
