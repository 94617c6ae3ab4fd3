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

    def first(self, support: Support, count: int, seed: int) -> NDArray[np.intp]:
        """Indexes into `support`. A session's place depends on it alone, so any subset keeps the order."""
        rows = np.flatnonzero(self.holds(support))
        weight = {"random": 0, "best": 1, "worst": -1}[self.order]
        keys = (weight * support.outliers[rows].astype(np.int64) << 32) + _scrambled(
            support.sessions[rows], seed
        )
        leading = np.argpartition(keys, count)[:count] if count < len(keys) else np.arange(len(keys))
        return rows[leading[np.argsort(keys[leading])]]


def _scrambled(values: NDArray[np.int32], seed: int) -> NDArray[np.integer]:
    """A one-to-one hash, which shuffles alike in every release and on every machine."""
    mixed = values.astype(np.uint32) + np.uint32(seed % 2**32)
    for _ in range(2):
        mixed = (mixed ^ (mixed >> 16)) * np.uint32(0x45D9F3B)
    return mixed ^ (mixed >> 16)
