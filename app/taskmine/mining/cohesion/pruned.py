"""The exact top of the ranking, without listing every frequent set."""

import math
import threading
from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from taskmine.mining.baskets import Baskets
from taskmine.mining.cohesion import walk
from taskmine.mining.cohesion.median import Batch, scored, single_operations
from taskmine.mining.cohesion.roots import Room, search_root
from taskmine.mining.cohesion.shelves import Spans
from taskmine.mining.cohesion.spans import SpanFinder
from taskmine.mining.cohesion.walk import BEGIN, END, Goal, sessions_counted
from taskmine.mining.compiled import Ints
from taskmine.mining.index import LogIndex
from taskmine.mining.outliers import Scratch
from taskmine.mining.search import Search

BestCase = Callable[[Ints, NDArray[np.float64]], None]


class PrunedSearch:
    """Fills a search's board, size by size and root by root.

    With `best_case`, it leaves the board alone. It scores each set by its best sessions only, as many as
    the threshold, and hands over the sets that reach the cutoff: no order of a set can score more.

    A `margin` is for a log that is a sample. It leaves out each set's worst sessions, that many times the
    square root of its support, which gives the best score that the set is likely to have in the whole.
    """

    def __init__(self, search: Search, best_case: BestCase | None = None, margin: float = 0) -> None:
        self._search, self._best_case, self._margin = search, best_case, float(margin)
        self._runs = search.index.runs
        self._baskets = Baskets(search.index, search.threshold)
        self._longest_session = int(np.diff(search.index.offsets).max())
        self._finder = SpanFinder(self._baskets, search.budget)

    def fill(self) -> None:
        search, largest_size = self._search, min(self._baskets.largest_size, self._search.bounds.max_size)
        searched, last_cutoff = 0, None
        for size in search.sizes():
            if size > largest_size or size - 1 > self._most_partners.max():
                return
            if size == 1:
                search.board.add(*single_operations(self._baskets))
            elif size > searched and size >= search.board.cutoff:
                # While the cutoff stands still, a size learns nothing from the last. So two share a pass.
                is_still = last_cutoff in (None, search.board.cutoff) and not self._best_case
                searched = min(size + (is_still and self._finder.may_be_wide), largest_size)
                last_cutoff = search.board.cutoff
                self._search_sizes(range(size, searched + 1))

    def _search_sizes(self, sizes: range) -> None:
        goal = self._goal(sizes)
        spans = self._finder.find(sizes[0], sizes[-1], goal.slack)
        counts = spans.counts.sum(axis=0, dtype=np.int64)
        has_spans = 2 * counts >= sessions_counted(goal, goal.threshold)
        roots = np.flatnonzero(has_spans & (self._most_partners >= sizes[0] - 1))
        index = self._search.index
        sessions = index.supports[self._baskets.codes[roots]]
        if len(roots):
            new_room = partial(Room.for_roots, roots, counts[roots], sessions, sizes[-1], goal.slack)
            memory = _Memory(index, sizes[-1], new_room)
            longest_first = roots[np.argsort(-counts[roots])].tolist()
            self._search.spread(partial(self._search_root, spans, memory, sizes), longest_first)

    @cached_property
    def _most_partners(self) -> Ints:
        return self._baskets.most_partners(self._search.budget)

    def _goal(self, sizes: range) -> Goal:
        """What a set of these sizes must reach to be listed. It gets harder as the board fills."""
        board, threshold, largest = self._search.board, self._search.threshold, sizes[-1]
        cutoff = board.cutoff
        if cutoff == largest:  # The best that such a set can do is tie, so it needs the support as well.
            threshold = max(threshold, board.cutoff_support)
        slack = math.floor(min(largest - cutoff, self._longest_session + len(sizes)))
        most_counted = threshold if self._best_case else len(self._baskets.run_counts)
        return Goal(threshold, max(sizes[0], largest - slack), slack, most_counted, self._margin)

    def _search_root(self, spans: Spans, memory: "_Memory", sizes: range, root: int) -> None:
        search, partners, depth = self._search, self._baskets.partners(root), BEGIN
        while depth != END and len(partners.ranks) >= sizes[0] - 1:
            goal, batch, scratch = self._goal(sizes), memory.batch, memory.scratch
            count, depth = search_root(
                self._runs,
                spans,
                root,
                partners,
                goal,
                depth,
                batch,
                memory.room,
                scratch,
                search.budget.stop,
            )
            if count:
                self._offer(*scored(search.index, goal, batch, count, scratch, search.budget))

    def _offer(self, members: Ints, scores: NDArray[np.float64], supports: Ints) -> None:
        if self._best_case:
            self._best_case(members, scores)
        else:
            self._search.board.add(members, scores, supports)


class _Memory(threading.local):
    """Each thread that uses it gets its own."""

    def __init__(self, index: LogIndex, size: int, new_room: Callable[[], Room]) -> None:
        self.scratch, self.room = Scratch.for_index(index), new_room()
        self.batch = Batch.of(np.empty((walk.BATCH, size - 1), np.int32))
