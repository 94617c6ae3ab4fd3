"""Membership cohesion for tasks whose order matters.

Demanding an order never removes an outlier. So the cohesion search finds the sets that could score well
enough in their best sessions, and only their orders are tried, and only where the set is tight.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from taskmine.log import Log
from taskmine.mining.cohesion.pruned import PrunedSearch
from taskmine.mining.compiled import Ints
from taskmine.mining.excerpts import excerpt_of
from taskmine.mining.offering import offer
from taskmine.mining.options import MiningOptions
from taskmine.mining.orders import supports_in_order, tight_orders
from taskmine.mining.result import Result
from taskmine.mining.search import Search, ranked
from taskmine.mining.spans import ABSENT, extra_events_in_order
from taskmine.progress import Progress


def mine(log: Log, options: MiningOptions, progress: Progress) -> Result:
    return ranked(log, options, progress, _fill)


def _fill(search: Search) -> None:
    orders = _Orders(search, int(np.diff(search.index.offsets).max()))
    PrunedSearch(search, best_case=orders.try_sets).fill()


@dataclass(frozen=True)
class _Orders:
    search: Search
    longest_session: int

    def try_sets(self, sets: Ints, best_scores: NDArray[np.float64]) -> None:
        for row in np.argsort(-best_scores):
            if best_scores[row] >= self.search.board.cutoff:
                self._try_orders(sets[row])

    def _try_orders(self, members: Ints) -> None:
        size, search = len(members), self.search
        slack = math.floor(min(size - search.board.cutoff, self.longest_session))
        # The median is within the slack only if half the supporting sessions are.
        needed = search.threshold if slack == self.longest_session else (search.threshold + 1) // 2
        sessions = search.index.sessions_holding(members)
        excerpt, stretches = excerpt_of(search.index, members, sessions, slack)
        for places, tight in tight_orders(excerpt, stretches, size, needed, search.budget):
            supports = supports_in_order(search.index, members[places], sessions, most=2 * tight)
            for order in members[places[(search.threshold <= supports) & (supports <= 2 * tight)]]:
                self._score(order, sessions)

    def _score(self, members: Ints, sessions: Ints) -> None:
        self.search.budget.check()
        outliers = extra_events_in_order(self.search.index, members, sessions, free_members=True)
        outliers = outliers[outliers < ABSENT]
        offer(self.search, [members], [len(members) - np.median(outliers)], [len(outliers)])
