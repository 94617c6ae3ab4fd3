"""Cohesive itemsets, the paper's baseline: a set's size over the mean length of its shortest windows.

The search is depth first, from each set's rarest member. Adding a member never shortens a window, so it can
lower the mean only by losing sessions, and it cannot lose those that hold every operation still on offer.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from taskmine.log import Log
from taskmine.mining import growth
from taskmine.mining.baskets import Baskets
from taskmine.mining.compiled import Ints
from taskmine.mining.growth import Stream
from taskmine.mining.offering import offer
from taskmine.mining.options import MiningOptions
from taskmine.mining.result import Result
from taskmine.mining.search import Search, ranked
from taskmine.mining.spans import ABSENT
from taskmine.mining.stretches import highest_mean, longest_allowed
from taskmine.mining.widening import Widener
from taskmine.progress import Progress


def mine(log: Log, options: MiningOptions, progress: Progress) -> Result:
    return ranked(log, options, progress, _fill)


def _fill(search: Search) -> None:
    stream = Stream.of_log(search.index)
    widener = Widener(stream, growth.single_operations(stream))
    baskets = Baskets(search.index, search.threshold)
    codes = baskets.codes
    for size in search.sizes():
        if size > baskets.largest_size:
            return
        if size == 1:
            offer(search, codes[:, None], np.ones(len(codes)), search.index.supports[codes])
        else:
            search.spread(_SetsOfSize(search, baskets, widener, size).explore, range(len(codes))[::-1])


class Branch(NamedTuple):
    members: tuple[int, ...]
    parent_windows: (
        Ints | None
    )  # Those of all but the last member. Its own are found only when it is visited.
    on_offer: Ints  # The operations that may still be added.


@dataclass(frozen=True)
class _SetsOfSize:
    search: Search
    baskets: Baskets
    widener: Widener
    size: int

    def explore(self, root: int) -> None:
        longest = longest_allowed(self.size, self.search.options.min_ratio)
        code, partners = int(self.baskets.codes[root]), self.baskets.partners(root).codes
        waiting = [Branch((code,), None, partners)] if len(partners) >= self.size - 1 else []
        while waiting:
            self.search.budget.check()
            members, parent_windows, on_offer = waiting.pop()
            windows = self.widener.windows_with(parent_windows, members[-1])
            lengths = self.widener.shortest_with_each(windows, on_offer, longest)
            if len(members) + 1 == self.size:
                self._offer(members, on_offer, lengths)
            else:
                waiting += self._branches(members, windows, on_offer, lengths)

    def _offer(self, members: tuple[int, ...], on_offer: Ints, lengths: Ints) -> None:
        held = lengths < ABSENT
        supports, totals = held.sum(axis=1), lengths.sum(axis=1, where=held)
        frequent = supports >= self.search.threshold
        sets = np.column_stack([np.tile(members, (frequent.sum(), 1)), on_offer[frequent]])
        scores = self.size * supports[frequent] / totals[frequent]
        offer(self.search, np.sort(sets), scores, supports[frequent])

    def _branches(
        self, members: tuple[int, ...], windows: Ints, on_offer: Ints, lengths: Ints
    ) -> list[Branch]:
        missing, held = self.size - len(members), lengths < ABSENT
        supports = held.sum(axis=1)
        # Rarest first: each later branch then has fewer ways to lose sessions.
        rows = np.argsort(supports, kind="stable")[(supports < self.search.threshold).sum() :]
        while len(rows) >= missing:
            hopeful = self._could_be_listed(lengths[rows], certain=held[rows].all(axis=0))
            if hopeful.all():
                break
            rows = rows[hopeful]
        else:
            return []
        on_offer, branches = on_offer[rows], len(rows) - missing + 1
        holds_the_rest = np.logical_and.accumulate(held[rows[::-1]])[::-1]
        hopeful = self._could_be_listed(lengths[rows[:branches]], certain=holds_the_rest[:branches])
        return [
            Branch((*members, int(on_offer[row])), windows, on_offer[row + 1 :])
            for row in np.flatnonzero(hopeful)
        ]

    def _could_be_listed(self, lengths: Ints, certain: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Per row: might enough sessions, the certain ones among them, have a mean length that is listed?

        Let a session that can be lost pay a fee to leave, and refund the fee for as many as may leave. That
        undercuts every real choice of sessions, whatever the fee, and needs no sorting.
        """
        if self.search.options.min_ratio:  # A session is also lost when its window grows too long.
            certain = np.zeros_like(certain)
        mean = highest_mean(self.size, self.search.board.cutoff)
        sessions, needed = lengths.shape[1], self.search.threshold
        hopeful = np.ones(len(lengths), np.bool_)
        for fee in (math.ceil(mean), math.ceil(2 * mean)):
            paid = np.minimum(lengths, np.where(certain, np.int32(ABSENT), np.int32(fee))).sum(axis=1)
            hopeful &= paid - fee * (sessions - needed) <= mean * needed
        return hopeful
