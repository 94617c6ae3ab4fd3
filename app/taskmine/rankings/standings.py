"""Where a pattern stands in a ranking, whether or not the ranking lists it."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from taskmine.log import Log
from taskmine.mining import METHODS, MiningOptions, evidence
from taskmine.store.tables.runs import Ranking, StoredPattern


@dataclass(frozen=True, kw_only=True)
class Standing:
    """`listed` has an exact rank, and `lower` the best that it can have. The others have none.

    `rare` is under the ranking's support, `size` outside its sizes, and `unlisted` cannot be placed.
    """

    status: Literal["listed", "lower", "rare", "size", "unlisted"]
    rank: int | None = None
    score: float | None = None
    pattern_id: int | None = None


class Standings:
    def __init__(self, db: Session, ranking: Ranking, log: Log) -> None:
        self.ranking, self.log, self.ordered = ranking, log, METHODS[ranking.method].ordered
        self.options = MiningOptions(**ranking.options)
        columns = StoredPattern.operations, StoredPattern.rank, StoredPattern.score, StoredPattern.id
        query = select(*columns).where(StoredPattern.ranking_id == ranking.id, StoredPattern.position >= 0)
        self.listed = [
            (tuple(operations), Standing(status="listed", rank=rank, score=score, pattern_id=pattern_id))
            for operations, rank, score, pattern_id in db.execute(query.order_by(StoredPattern.position))
        ]
        self._of_order = dict(self.listed)
        # A set stands where the best of its orders does.
        self._of_set = {frozenset(operations): standing for operations, standing in reversed(self.listed)}

    def find(self, operations: tuple[str, ...], ordered: bool) -> Standing | None:
        return (
            self._of_order.get(operations)
            if ordered and self.ordered
            else self._of_set.get(frozenset(operations))
        )

    def measure(self, operations: tuple[str, ...], ordered: bool) -> Standing:
        """Score a pattern that is not listed. `with_ranks` then places it."""
        method, bounds = self.ranking.method, self.options.bounds()
        members = operations if self.ordered else tuple(set(operations))
        repeats = len(set(members)) < len(members) and method != "ngrams"
        if method == "tasks" or repeats or (self.ordered and not ordered):
            return Standing(status="unlisted")
        counts = evidence.supporting(self.log, members, method, self.options.min_ratio).outliers
        score = evidence.score(method, len(members), np.bincount(counts)) if len(counts) else None
        if not bounds.min_size <= len(members) <= bounds.max_size:
            return Standing(status="size", score=score)
        if score is None or self._support_in_whole(len(counts)) < (self.ranking.min_support or 1):
            return Standing(status="rare", score=score)
        # A search that stopped short may have missed a better pattern than its last.
        last_score = self.listed[-1][1].score if self.listed else None
        return Standing(
            status="unlisted" if last_score is not None and score > last_score else "lower", score=score
        )

    def with_ranks(self, measured: Sequence[tuple[tuple[str, ...], Standing]]) -> list[Standing]:
        """A lower pattern is behind every listed or measured one that scores more, and maybe more."""
        lower = {
            names if self.ordered else frozenset(names): each
            for names, each in measured
            if each.status == "lower"
        }
        scores = sorted(each.score or 0 for each in [*lower.values(), *self._of_order.values()])
        return [
            replace(each, rank=1 + len(scores) - bisect_right(scores, each.score or 0))
            if each.status == "lower"
            else each
            for _, each in measured
        ]

    def _support_in_whole(self, sessions: int) -> float:
        """A ranking from a cluster counted more sessions than the stored sample has."""
        return sessions * self.ranking.sessions / len(self.log)
