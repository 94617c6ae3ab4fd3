"""The search for methods whose score is the support. No pattern has more of it than its prefix."""

from dataclasses import dataclass, field

import numpy as np

from taskmine.mining import growth
from taskmine.mining.growth import Frontier, Step, Stream
from taskmine.mining.offering import offer
from taskmine.mining.search import Search
from taskmine.mining.spans import ABSENT

# Up to this many windows, a finished size is kept to grow the next one from.
KEPT_WINDOWS, KEPT_PER_EVENT = 10_000_000, 2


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
            if level.is_kept:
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

    @property
    def is_kept(self) -> bool:
        return self.finished_windows <= max(KEPT_WINDOWS, KEPT_PER_EVENT * len(self.search.index.events))

    def explore(self, seed: Frontier) -> bool:
        """Offer the seed's patterns of the present size, and say whether there were any."""
        found_any = False
        for found in growth.descend(self.stream, seed, self.size, self._longer, self.search.budget):
            found_any = True
            offer(self.search, found.members, found.supports, found.supports)
            self.finished_windows += len(found.windows)
            if self.is_kept:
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
