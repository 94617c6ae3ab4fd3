"""The exact top of the ranking, without listing every frequent set."""

import math
import threading
from functools import partial

import numpy as np

from taskmine.mining.baskets import Baskets
from taskmine.mining.budget import THREADS, spread
from taskmine.mining.cohesion.branch import grow_branch
from taskmine.mining.cohesion.spans import Spans, find_spans
from taskmine.mining.cohesion.walk import Found, Goal, Path, walk
from taskmine.mining.outliers import Scratch
from taskmine.mining.search import Search

BATCH = 256


class PrunedSearch:
    def __init__(self, search: Search) -> None:
        self.search, index = search, search.index
        self.baskets = Baskets(index, search.threshold)
        self.most_outliers = int(np.diff(index.offsets).max())
        self.runs = np.diff(index.run_offsets)
        self.shortest_first = np.argsort(self.runs).astype(np.int32)
        self.local = threading.local()

    def fill(self) -> None:
        for size in self.search.sizes():
            if size > self.baskets.largest_size:
                return
            if size == 1:
                codes = self.baskets.codes
                self.search.board.add(codes[:, None], np.ones(len(codes)), self.search.index.supports[codes])
            elif size >= self.search.board.cutoff:
                self._search_size(size)

    def _goal(self, size: int) -> Goal:
        board, threshold = self.search.board, self.search.threshold
        cutoff, cutoff_support = board.cutoff, board.cutoff_support
        if cutoff == size:
            threshold = max(threshold, cutoff_support)
        return Goal(threshold, float(cutoff), math.floor(min(size - cutoff, self.most_outliers)))

    def _search_size(self, size: int) -> None:
        goal = self._goal(size)
        sessions = self.shortest_first[self.baskets.sizes[self.shortest_first] >= size]
        runs = np.cumsum(self.runs[sessions])
        parts = np.split(sessions, np.searchsorted(runs, runs[-1] * np.arange(1, THREADS) // THREADS))
        shelves = spread(
            lambda part: find_spans(self.baskets, part, size, goal.slack), parts, self.search.budget
        )
        span_counts = sum(np.diff(spans.root_offsets) for spans in shelves)
        roots = np.flatnonzero(2 * span_counts >= goal.threshold)[::-1].tolist()
        self.search.spread(partial(self._search_root, shelves, size), roots)

    def _search_root(self, shelves: list[Spans], size: int, root: int) -> None:
        if len(self.baskets.partners(root).ranks) < size - 1:
            return
        search, branch = self.search, grow_branch(self.baskets, shelves, root)
        path = Path.at_root(branch, size)
        if not hasattr(self.local, "scratch"):
            self.local.scratch = Scratch.for_index(search.index)
        histogram = np.zeros(self._goal(size).slack + 2, np.int32)
        found = Found(np.empty((BATCH, size), np.int32), np.empty(BATCH), np.empty(BATCH, np.int32))
        while path.depth[0] >= 0 and not search.budget.stop[0]:
            count = walk(
                search.index,
                branch,
                self._goal(size),
                path,
                histogram,
                self.local.scratch,
                found,
                search.budget.stop,
            )
            if count:
                search.board.add(np.sort(found.members[:count]), found.scores[:count], found.supports[:count])
