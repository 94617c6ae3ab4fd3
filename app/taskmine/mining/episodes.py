"""Episodes: operations in order, scored by their number over the mean length of their shortest windows.

Each further step lengthens every window, so a prefix is left once even its best sessions are too long.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from taskmine.log import Log
from taskmine.mining import growth
from taskmine.mining.compiled import Ints
from taskmine.mining.growth import Frontier, Step, Stream
from taskmine.mining.offering import offer, offer_measured
from taskmine.mining.options import MiningOptions
from taskmine.mining.result import Result
from taskmine.mining.search import Search, ranked
from taskmine.mining.stretches import highest_mean, longest_allowed
from taskmine.progress import Progress

HORIZON = 3  # Windows are followed up to this many times the highest mean length that can be listed.


def mine(log: Log, options: MiningOptions, progress: Progress) -> Result:
    return ranked(log, options, progress, _fill)


def _fill(search: Search) -> None:
    stream = Stream.of_log(search.index)
    singles = growth.single_operations(stream)
    # The rarest first: common operations lie far apart on average, and would leave the cut-off low for long.
    seeds = singles.take(singles.supports >= search.threshold).batches(stream)[::-1]
    longest_session = int(np.diff(stream.offsets).max())
    for size in search.sizes():
        if size > stream.variety:
            return
        longest = min(longest_session, longest_allowed(size, search.options.min_ratio))
        search.spread(_EpisodesOfSize(search, stream, size, longest).explore, seeds)


@dataclass(frozen=True)
class _EpisodesOfSize:
    search: Search
    stream: Stream
    size: int
    longest: int  # A session with no window this short is not support.

    def explore(self, seed: Frontier) -> None:
        board = self.search.board
        horizon = self._horizon()
        for found in growth.descend(self.stream, seed, self.size, self._longer, self.search.budget):
            totals = found.costs + found.supports
            scores = self.size * found.supports / totals
            earlier_horizon, horizon = horizon, self._horizon()
            if horizon >= self.longest:
                offer(self.search, found.members, scores, found.supports)
                continue
            # Sessions past the horizon are missing from these scores, and can only lower them.
            for row in np.argsort(-scores):
                if scores[row] >= board.cutoff:
                    is_hopeless = partial(
                        self._is_hopeless, earlier_horizon, found.supports[row], totals[row]
                    )
                    offer_measured(self.search, found.members[row], is_hopeless)

    def _is_hopeless(self, horizon: int, near_sessions: int, near_total: int, extra_events: Ints) -> bool:
        far = extra_events[extra_events > horizon - self.size] + self.size
        return bool(
            self.size * (near_sessions + len(far)) / (near_total + far.sum()) < self.search.board.cutoff
        )

    def _horizon(self) -> int:
        """Longer windows are not followed, and count as just this long. It only falls."""
        return math.ceil(HORIZON * highest_mean(self.size, self.search.board.cutoff))

    def _longer(self, batch: Frontier) -> Frontier:
        mean, needed = highest_mean(self.size, self.search.board.cutoff), self.search.threshold
        horizon, still_to_add = math.ceil(HORIZON * mean), self.size - batch.size
        # With more of its sessions past the horizon, a pattern's mean is too high.
        least_support = needed if horizon >= self.longest else needed - needed // HORIZON
        longer = growth.grow(
            self.stream, batch, Step(least_support, min(horizon, self.longest) - still_to_add)
        )
        totals = longer.costs + longer.supports * still_to_add
        # The total of the `needed` best sessions is at least this, as none of the rest is past the horizon.
        return longer.take(totals + horizon * (needed - longer.supports) <= mean * needed)
