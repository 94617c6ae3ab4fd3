"""Where a pattern stands in a ranking, whether or not the ranking lists it."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from taskmine.log import Log
from taskmine.mining import METHODS, MiningOptions, evidence, mine
from taskmine.progress import Progress
from taskmine.store.tables.runs import Ranking, StoredPattern

LONGER_LIST = 5_000
LONGER_LIST_SECONDS = 10

Names = tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Standing:
    """`listed` and `ranked` (past the list's end) have an exact rank, and `lower` the best that it can have.

    The rest have none: `rare` is under the support, `size` outside the sizes, and `unlisted` is not known.
    """

    status: Literal["listed", "ranked", "lower", "rare", "size", "unlisted"]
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

    def find(self, operations: Names, ordered: bool) -> Standing | None:
        return (
            self._of_order.get(operations)
            if ordered and self.ordered
            else self._of_set.get(frozenset(operations))
        )

    def measure(self, operations: Names, ordered: bool) -> Standing:
        """Score a pattern that is not listed. `with_ranks` then places it."""
        method, bounds = self.ranking.method, self.options.bounds()
        members = self._spelt(operations)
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

    def with_ranks(self, measured: Sequence[tuple[Names, Standing]], progress: Progress) -> list[Standing]:
        """Place the lower patterns: exactly as far as a longer list reaches, and by a bound past that."""
        lower = {self._spelt(names): each.score or 0.0 for names, each in measured if each.status == "lower"}
        longer, exact_from = self._longer_list(min(lower.values()), progress) if lower else ({}, math.inf)
        listed = {self._spelt(names): each.score or 0.0 for names, each in self.listed}
        scores = sorted((listed | longer | lower).values())

        def placed(score: float) -> Standing:
            rank = 1 + len(scores) - bisect_right(scores, score)
            return Standing(status="ranked" if score >= exact_from else "lower", rank=rank, score=score)

        return [placed(each.score or 0.0) if each.status == "lower" else each for _, each in measured]

    def _longer_list(self, min_score: float, progress: Progress) -> tuple[dict[Names, float], float]:
        """More of the ranking, and the score from which it leaves out no better pattern."""
        if self.ranking.sessions != len(self.log) or not self.ranking.complete:
            return {}, math.inf
        share = (self.ranking.min_support or 1) / len(self.log)
        changes = {
            "min_support": share,
            "min_score": min_score,
            "top": LONGER_LIST,
            "budget": LONGER_LIST_SECONDS,
        }
        result = mine(self.log, progress=progress, **(self.ranking.options | changes | {"all": False}))
        scores = {each.operations: each.score for each in result.patterns}
        if not result.complete:
            return scores, math.inf
        return scores, min_score if len(scores) < LONGER_LIST else result.patterns[-1].score

    def _spelt(self, operations: Names) -> Names:
        return operations if self.ordered else tuple(sorted(set(operations)))

    def _support_in_whole(self, sessions: int) -> float:
        """A ranking from a cluster counted more sessions than the stored sample has."""
        return sessions * self.ranking.sessions / len(self.log)
