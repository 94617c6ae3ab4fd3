"""The search for methods whose score is the support. No pattern has more of it than its prefix."""

from dataclasses import dataclass, field

import numpy as np

from taskmine.mining import growth
from taskmine.mining.growth import Frontier, Step, Stream
from taskmine.mining.offering import offer
from taskmine.mining.search import Search
from taskmine.mining.spans import ABSENT

KEPT_WINDOWS = 10_000_000  # Up to this many, a finished size is kept to grow the next one from.


class BySupport:
    """Ranks a stream's subsequences or, if `unbroken`, its runs of neighbouring events."""

    def __init__(self, stream: Stream, *, unbroken: bool = False) -> None:
        # An unbroken window can be followed by only one operation, so it needs far less room.
        self.stream, self.unbroken = stream._replace(variety=1) if unbroken else stream, unbroken
        self.singles = growth.single_operations(stream, first_only=not unbroken)

    def fill(self, search: Search) -> None:
        seeds = self.singles.take(self.singles.supports >= search.threshold).batches(self.stream)
        for size in search.sizes():
            level = _Level(search, self.stream, self.unbroken, size)
            if not any(search.spread(level.explore, seeds)):
                return
            if level.finished_windows <= KEPT_WINDOWS:
                seeds = [
                    batch for found in level.finished for batch in level.hopeful(found).batches(self.stream)
                ]
                seeds.sort(key=lambda batch: -batch.supports[0])


@dataclass
class _Level:
    search: Search
    stream: Stream
    unbroken: bool
    size: int
    finished: list[Frontier] = field(default_factory=list)
    finished_windows: int = 0

    def explore(self, seed: Frontier) -> bool:
        """Offer the seed's patterns of the present size, and say whether there were any."""
        found_any = False
        for found in growth.descend(self.stream, seed, self.size, self._longer, self.search.budget):
            found_any = True
            offer(self.search, found.members, found.supports, found.supports)
            self.finished_windows += len(found.windows)
            if self.finished_windows <= KEPT_WINDOWS:
                self.finished.append(found)
        return found_any

    def hopeful(self, frontier: Frontier) -> Frontier:
        """The patterns that could be listed, or could grow into one that is."""
        keep, last = frontier.supports >= self._least_support(), self.search.board.last_kept
        if last is not None:
            # The list is full, so a pattern that only ties must not come after the last one by name.
            shared = min(frontier.size, last.members.shape[1])
            differences = frontier.members[:, :shared] - last.members[:, :shared]
            first_difference = differences[np.arange(len(differences)), (differences != 0).argmax(axis=1)]
            keep &= (frontier.supports > last.supports) | (first_difference <= 0)
        return frontier.take(keep)

    def _least_support(self) -> int:
        return int(np.ceil(max(self.search.threshold, self.search.board.cutoff)))

    def _longer(self, batch: Frontier) -> Frontier:
        step = Step(self._least_support(), batch.size if self.unbroken else ABSENT, repeats=self.unbroken)
        batch = self.hopeful(batch)
        return self.hopeful(growth.grow(self.stream, batch, step)) if len(batch.members) else batch
