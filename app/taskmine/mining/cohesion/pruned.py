"""The exact top of the ranking, without listing every frequent set."""

import math
from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from taskmine.mining.baskets import Baskets
from taskmine.mining.budget import THREADS, spread
from taskmine.mining.cohesion.branch import grow_branch
from taskmine.mining.cohesion.median import Scorer, single_operations
from taskmine.mining.cohesion.spans import Spans, find_spans
from taskmine.mining.cohesion.walk import Goal, candidates, sessions_counted
from taskmine.mining.compiled import Ints
from taskmine.mining.search import Search

MOST_SHELVES = 8
RUNS_PER_SHELF = 50_000  # Fewer are not worth a thread.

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
        self._scorer = Scorer(search.index, search.budget)
        self._baskets = Baskets(search.index, search.threshold)
        self._longest_session = int(np.diff(search.index.offsets).max())
        self._run_counts = np.diff(search.index.run_offsets)
        # Short sessions come first, since they are the quickest to read and the likeliest to refute a set.
        # Sorting by magnitude alone keeps the reads in order.
        magnitudes = np.frexp(self._run_counts)[1].astype(np.int8)
        self._shortest_first = np.argsort(magnitudes, kind="stable").astype(np.int32)

    def fill(self) -> None:
        search, largest_size = self._search, self._baskets.largest_size
        for size in search.sizes():
            if size > largest_size or size - 1 > self._most_partners.max():
                return
            if size == 1:
                search.board.add(*single_operations(self._baskets))
            elif size >= search.board.cutoff:
                self._search_size(size)

    def _search_size(self, size: int) -> None:
        goal = self._goal(size)
        shelves = self._find_spans(size, goal.slack)
        span_counts = sum(np.diff(spans.root_offsets[:-1]).astype(np.int64) for spans in shelves)
        has_spans = 2 * span_counts >= sessions_counted(goal, goal.threshold)
        roots = np.flatnonzero(has_spans & (self._most_partners >= size - 1))
        self._search.spread(partial(self._search_root, shelves, size), roots[::-1].tolist())

    @cached_property
    def _most_partners(self) -> Ints:
        return self._baskets.most_partners(self._search.budget)

    def _goal(self, size: int) -> Goal:
        """What a set of this size must reach to be listed. It gets harder as the board fills."""
        board, threshold = self._search.board, self._search.threshold
        cutoff = board.cutoff
        if cutoff == size:  # The best that such a set can do is tie, so it needs the support as well.
            threshold = max(threshold, board.cutoff_support)
        slack = math.floor(min(size - cutoff, self._longest_session))
        return Goal(threshold, slack, threshold if self._best_case else len(self._run_counts), self._margin)

    def _find_spans(self, size: int, slack: int) -> list[Spans]:
        sessions = self._shortest_first[self._baskets.sizes[self._shortest_first] >= size]
        runs = np.cumsum(self._run_counts[sessions])
        # A shelf is the spans that one thread finds. Every root reads from each, so a few are enough.
        shelves = min(THREADS, MOST_SHELVES, 1 + runs[-1] // RUNS_PER_SHELF)
        parts = np.split(sessions, np.searchsorted(runs, runs[-1] * np.arange(1, shelves) // shelves))

        def shelve(part: Ints) -> Spans:
            return find_spans(self._baskets, part, int(self._run_counts[part].sum()), size, slack)

        return spread(shelve, parts, self._search.budget)

    def _search_root(self, shelves: list[Spans], size: int, root: int) -> None:
        partners = self._baskets.partners(root)
        if len(partners.ranks) < size - 1:
            return
        search, branch = self._search, grow_branch(shelves, root, partners)
        for goal, found in candidates(branch, size, partial(self._goal, size), search.budget):
            members, scores, supports = self._scorer.score(partners, branch, goal, found)
            reach = np.isfinite(scores) & (scores >= search.board.cutoff)
            if self._best_case:
                self._best_case(members[reach], scores[reach])
            elif reach.any():
                search.board.add(members[reach], scores[reach], supports[reach])
