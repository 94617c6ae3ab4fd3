"""Competition ranks, and the best patterns so far."""

import math
from collections.abc import Sequence
from copy import copy
from threading import Lock
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from taskmine.mining.result import Pattern

MOST_LISTED = 5_000  # Ties can run to millions.
PADDING = -1  # Sorts before any operation, as the end of a tuple does.


class Scored(NamedTuple):
    members: NDArray[np.int32]  # A row of codes per pattern, padded at its end.
    scores: NDArray[np.float64]
    supports: NDArray[np.int64]

    def take(self, rows: NDArray[np.integer] | NDArray[np.bool_]) -> "Scored":
        return Scored(self.members[rows], self.scores[rows], self.supports[rows])


class Leaderboard:
    """Keeps what could still be listed, in bounded memory. Threads may share one.

    With no `top` it keeps everything. The order in which patterns arrive does not change the outcome.
    """

    def __init__(self, top: int | None, min_score: float = -math.inf, most: int = MOST_LISTED) -> None:
        self.top, self._most = top, most
        self.cutoff = min_score  # A pattern that scores less cannot be listed. It only rises.
        self.last_kept: Scored | None = None  # Once ties overflow the list: the row to beat.
        self._batches = [Scored(np.empty((0, 1), np.int32), np.empty(0), np.empty(0, np.int64))]
        self._size = self._above_cutoff = 0
        self._lock = Lock()

    def __len__(self) -> int:
        return self._size

    @property
    def cutoff_support(self) -> int:
        """A pattern that scores just the cutoff needs this much support. Read the cutoff first."""
        last = self.last_kept
        return 0 if last is None or last.scores[0] < self.cutoff else int(last.supports[0])

    def add(self, members: ArrayLike, scores: ArrayLike, supports: ArrayLike) -> None:
        """Offer patterns that were not offered before, as rows of codes. A set's codes must ascend."""
        new = Scored(np.asarray(members, np.int32), np.asarray(scores, float), np.asarray(supports, np.int64))
        with self._lock:
            tied = (new.scores == self.cutoff) & (new.supports >= self.cutoff_support)
            new = new.take((new.scores > self.cutoff) | tied)
            if len(new.scores):
                self._batches = [*self._batches, new]
                self._above_cutoff += int(np.count_nonzero(new.scores > self.cutoff))
                self._size += len(new.scores)
                if self.top is not None and (self._above_cutoff >= self.top or self._size > self._most):
                    self._trim(min(self.top, self._most + 1))

    def copy(self) -> "Leaderboard":
        return copy(self)  # The list of batches is replaced, never changed.

    def listing(self, names: Sequence[str], top: int | None) -> tuple[list[Pattern], bool]:
        """The patterns up to rank `top`, and whether more were left off than can be listed."""
        best = _in_order(_joined(self._batches))
        ranks = competition_ranks(best.scores)
        count = len(ranks) if top is None else int(np.searchsorted(ranks, top, "right"))
        listed = count if top is None else min(count, self._most)
        rows = zip(*(column[:listed].tolist() for column in (ranks, *best)), strict=True)
        patterns = [
            Pattern(
                rank=rank,
                operations=tuple([names[code] for code in codes if code != PADDING]),
                score=score,
                support=support,
            )
            for rank, codes, score, support in rows
        ]
        return patterns, listed < count

    def _trim(self, top: int) -> None:
        kept = _joined(self._batches)
        if len(kept.scores) >= top:
            self.cutoff = float(np.partition(kept.scores, -top)[-top])
        kept = kept.take(kept.scores >= self.cutoff)
        if len(kept.scores) > self._most:
            # One more than is listed shows that there are more.
            kept = _in_order(kept).take(np.arange(self._most + 1))
            self.last_kept = kept.take(np.array([-1]))
        self._batches, self._size = [kept], len(kept.scores)
        self._above_cutoff = int(np.count_nonzero(kept.scores > self.cutoff))


def competition_ranks(descending_scores: ArrayLike) -> NDArray[np.intp]:
    """
    >>> competition_ranks([9, 7, 7, 4]).tolist()
    [1, 2, 2, 4]
    """
    ascending = -np.asarray(descending_scores, float)
    return np.searchsorted(ascending, ascending) + 1


def _joined(batches: list[Scored]) -> Scored:
    scores = np.concatenate([batch.scores for batch in batches])
    members = np.full((len(scores), max(batch.members.shape[1] for batch in batches)), PADDING, np.int32)
    row = 0
    for batch in batches:
        rows, width = batch.members.shape
        members[row : row + rows, :width] = batch.members
        row += rows
    return Scored(members, scores, np.concatenate([batch.supports for batch in batches]))


def _in_order(scored: Scored) -> Scored:
    """By score, then support, then names. Codes order as names do."""
    return scored.take(np.lexsort((*scored.members.T[::-1], -scored.supports, -scored.scores)))
