"""Episodes: operations in order, scored by their number over the mean length of their shortest windows.

Each further step lengthens every window, so a prefix is left once even its best sessions are too long.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from taskmine.log import Log
from taskmine.mining import growth
from taskmine.mining.compiled import Ints
from taskmine.mining.growth import Frontier, Step, Stream
from taskmine.mining.offering import offer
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
        suspects = [np.empty((0, self.size), np.int32)]
        for found in growth.descend(self.stream, seed, self.size, self._longer_nearby, self.search.budget):
            if self._horizon() >= self.longest:
                self._offer(found)
            else:  # Sessions past the horizon are missing from these scores, and can only lower them.
                suspects.append(found.members[self._scores(found) >= self.search.board.cutoff])
        self._score_in_full(seed, np.concatenate(suspects))

    def _horizon(self) -> int:
        """Longer windows are not followed. It only falls, so if it is past them all, it always was."""
        return math.ceil(HORIZON * highest_mean(self.size, self.search.board.cutoff))

    def _longer_nearby(self, batch: Frontier) -> Frontier:
        """The longer patterns whose best sessions could still have a mean length that is listed."""
        mean, needed = highest_mean(self.size, self.search.board.cutoff), self.search.threshold
        horizon, to_add = math.ceil(HORIZON * mean), self.size - batch.size
        # With more of its sessions past the horizon, a pattern's mean is too high.
        least_support = needed if horizon >= self.longest else needed - needed // HORIZON
        step = Step(least_support, min(horizon, self.longest) - to_add, last=to_add == 1)
        longer = growth.grow(self.stream, batch, step)
        # The best `needed` sessions total at least this, as only missing ones are past the horizon.
        least_totals = longer.costs + longer.supports * to_add + horizon * (needed - longer.supports)
        return longer.take(least_totals <= mean * needed)

    def _score_in_full(self, seed: Frontier, suspects: Ints) -> None:
        """Grow these patterns again with no horizon. Those that share a prefix share the work."""
        prefixes = {
            tuple(members[:stop]) for members in suspects.tolist() for stop in range(1, self.size + 1)
        }

        def on_the_way(batch: Frontier) -> Frontier:
            return batch.take(np.array([tuple(row) in prefixes for row in batch.members.tolist()], np.bool_))

        def longer(batch: Frontier) -> Frontier:
            step = Step(self.search.threshold, self.longest - 1, last=batch.size + 1 == self.size)
            return on_the_way(growth.grow(self.stream, batch, step))

        for found in growth.descend(self.stream, on_the_way(seed), self.size, longer, self.search.budget):
            self._offer(found)

    def _scores(self, found: Frontier) -> NDArray[np.float64]:
        return self.size * found.supports / (found.costs + found.supports)

    def _offer(self, found: Frontier) -> None:
        offer(self.search, found.members, self._scores(found), found.supports)
