"""Cohesive itemsets, the paper's baseline: a set's size over the mean length of its shortest windows.

The search is depth first, from each set's rarest member. Adding a member never shortens a window, so it can
lower the mean only by losing sessions, and it cannot lose those that hold every operation still on offer.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from taskmine.log import Log
from taskmine.mining import growth
from taskmine.mining.baskets import Baskets
from taskmine.mining.cohesion.exhaustive import count_frequent
from taskmine.mining.compiled import Ints, Longs, kernel, subroutine
from taskmine.mining.growth import Stream
from taskmine.mining.offering import MOST_WITH_ALL, offer, refuse_too_many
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
    widener = Widener(growth.single_operations(Stream.of_log(search.index)))
    baskets = Baskets(search.index, search.threshold)
    if search.options.all and not search.options.min_ratio:  # Counting is far quicker than scoring.
        refuse_too_many(count_frequent(baskets, search.bounds.max_size, MOST_WITH_ALL, search.budget))
    codes, sizes = baskets.codes, range(0)
    for size in search.sizes():
        if size > baskets.largest_size:
            return
        if size == 1:
            offer(search, codes[:, None], np.ones(len(codes)), search.index.supports[codes])
        elif size not in sizes:
            # Each pass starts again from the roots, so all but the first take several sizes.
            sizes = range(size, min(3 * size if sizes else size, search.bounds.max_size) + 1)
            search.spread(_Pass(search, baskets, widener, sizes).explore, range(len(codes))[::-1])


class Branch(NamedTuple):
    members: tuple[int, ...]
    windows: Ints
    on_offer: Ints  # The operations that may still be added.


@dataclass(frozen=True)
class _Pass:
    search: Search
    baskets: Baskets
    widener: Widener
    sizes: range

    def explore(self, root: int) -> None:
        code, partners = int(self.baskets.codes[root]), self.baskets.partners(root).codes
        if 1 + len(partners) < self.sizes[0]:
            return
        path = [self._visit(Branch((code,), self.widener.windows_of(code), partners))]
        while path:
            if branch := next(path[-1], None):
                path.append(self._visit(branch))
            else:
                path.pop()

    def _visit(self, branch: Branch) -> Iterator[Branch]:
        """Offer the sets with one more member, and give those that are worth growing further."""
        members, windows, on_offer = branch
        self.search.budget.check()
        lengths = self.widener.shortest_with_each(windows, on_offer, self._longest(self.sizes[-1]))
        if len(members) + 1 in self.sizes:
            self._offer(members, on_offer, lengths)
        if len(members) + 1 == self.sizes[-1]:
            return
        # Rarest first: each later branch then has fewer ways to lose sessions.
        rows = np.argsort((lengths < ABSENT).sum(axis=1), kind="stable")
        rows = self._hopeful(len(members), np.zeros(lengths.shape[1], np.int32), lengths, rows)
        for place in reversed(range(len(rows) - 1)):
            self.search.budget.check()
            later = self._hopeful(len(members) + 1, lengths[rows[place]], lengths, rows[place + 1 :])
            if len(later):
                added = int(on_offer[rows[place]])
                yield Branch((*members, added), self.widener.windows_with(windows, added), on_offer[later])

    def _longest(self, size: int) -> int:
        return longest_allowed(size, self.search.options.min_ratio)

    def _offer(self, members: tuple[int, ...], on_offer: Ints, lengths: Ints) -> None:
        size = len(members) + 1
        held = lengths <= self._longest(size)
        supports, totals = held.sum(axis=1), (lengths * held).sum(axis=1)
        scores = size * supports / np.maximum(totals, 1)
        good = (supports >= self.search.threshold) & (scores >= self.search.board.cutoff)
        if good.any():
            sets = np.column_stack([np.tile(members, (good.sum(), 1)), on_offer[good]])
            offer(self.search, np.sort(sets), scores[good], supports[good])

    def _hopeful(self, members: int, floor: Ints, lengths: Ints, rows: Longs) -> Longs:
        """The rows whose operations could be in a listed set, if no window of it is shorter than `floor`."""
        while rows.size and members + len(rows) >= self.sizes[0]:
            mean = highest_mean(min(members + len(rows), self.sizes[-1]), self.search.board.cutoff)
            # With a least ratio, any session may be lost, by its window growing too long.
            goal = Goal(self.search.threshold, mean, may_lose_any=bool(self.search.options.min_ratio))
            kept = rows.copy()
            count = _keep_hopeful(floor, lengths, kept, goal, np.empty_like(floor))
            if count == len(rows):
                return rows
            rows = kept[:count]
        return rows[:0]


class Goal(NamedTuple):
    sessions: int  # At least this many,
    mean: float  # with a mean window no longer than this.
    may_lose_any: bool


@kernel
def _keep_hopeful(floor: Ints, lengths: Ints, rows: Longs, goal: Goal, longest: Ints) -> int:
    """Move to the front the rows in which some choice of sessions might meet the goal, and count them."""
    # A session can be lost only if it lacks an operation on offer, and then its longest window is ABSENT.
    for session in range(len(floor)):
        longest[session] = ABSENT if goal.may_lose_any else floor[session]
    for row in rows:
        for session in range(len(floor)):
            longest[session] = max(longest[session], lengths[row, session])
    kept = 0
    for row in rows:
        rows[kept] = row
        kept += _might_meet(goal, floor, lengths[row], longest, goal.mean) and _might_meet(
            goal, floor, lengths[row], longest, 2 * goal.mean
        )
    return kept


@subroutine
def _might_meet(goal: Goal, floor: Ints, lengths: Ints, longest: Ints, fee: float) -> bool:
    """Let each session that can be lost pay a fee to leave, and refund it for as many as may leave.

    That undercuts the total length of every real choice of sessions, and needs no sorting.
    """
    whole_fee, paid, support = math.ceil(fee), 0, 0
    for session in range(len(floor)):
        length = max(floor[session], lengths[session])
        paid += min(length, whole_fee) if longest[session] == ABSENT else length
        support += length < ABSENT
    refund = whole_fee * (len(floor) - goal.sessions)
    return bool(support >= goal.sessions and paid - refund <= goal.mean * goal.sessions)
