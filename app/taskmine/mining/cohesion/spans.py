"""Spans: the parts of a session in which a set of a given size could have few enough outliers.

A stretch with `size` members and at most `slack` outliers has at most `slack` events of rare operations. Its
width, which is those events plus its distinct frequent operations, is at most `size + slack`. Spans overlap
so that every stretch within both limits lies in one, whatever the members are.
"""

from typing import NamedTuple

import numpy as np

from taskmine.log import offsets_of
from taskmine.mining.baskets import Baskets
from taskmine.mining.budget import THREADS, Budget, OutOfMemoryError, spread
from taskmine.mining.cohesion.shelves import Shelf, Spans, shelve
from taskmine.mining.compiled import Indexes, Ints, Words, bit_at, kernel, unshared
from taskmine.mining.index import Runs, prefetch_runs

USUAL_ROOM = 8  # Numbers per run. More is taken when spans need it.
MOST_NUMBERS = 2**29  # 2 GB, over all threads.
# Spans this much wider than they need be are half as many, but rule out less. That does not pay in long
# sessions, where reading a candidate's live spans is most of the work.
OVERSHOOT, LONG_SESSION_RUNS = 2, 100
MOST_SHELVES = 8
RUNS_PER_SHELF = 50_000  # Fewer are not worth a thread.


class _Limits(NamedTuple):
    smallest: int
    size: int
    slack: int
    overshoot: int


class _Stretch(NamedTuple):
    runs: Ints  # Per rank: how many of the stretch's runs it has.
    ranks: Words  # A bitset of the frequent ranks that have any.


class SpanFinder:
    """Each size's spans overwrite the last's, since fresh memory is slow to touch."""

    def __init__(self, baskets: Baskets, budget: Budget) -> None:
        self._baskets, self._budget = baskets, budget
        # Short sessions come first, since they are the quickest to read and the likeliest to refute a set.
        # Sorting by magnitude alone keeps the reads in order.
        magnitudes = np.frexp(baskets.run_counts)[1].astype(np.int8)
        self._shortest_first = np.argsort(magnitudes, kind="stable").astype(np.int32)
        self.may_be_wide = bool(baskets.run_counts.mean() < LONG_SESSION_RUNS)
        room = USUAL_ROOM * len(baskets.index.run_operations)
        self._numbers = np.empty(min(room, MOST_NUMBERS), np.uint32)

    def find(self, smallest: int, size: int, slack: int) -> Spans:
        """The spans for a size and its slack. They serve the sizes down to `smallest` too."""
        sessions = self._shortest_first[self._baskets.sizes[self._shortest_first] >= smallest]
        runs = offsets_of(self._baskets.run_counts[sessions])
        # A few for each thread even out the work. Every root reads from each, so more would not pay.
        shelves = min(3 * THREADS, MOST_SHELVES, 1 + runs[-1] // RUNS_PER_SHELF)
        parts = np.split(sessions, np.searchsorted(runs, runs[-1] * np.arange(1, shelves) // shelves))
        limits = _Limits(smallest, size, slack, OVERSHOOT * self.may_be_wide)
        while (spans := self._shelved(parts, limits)) is None:
            if len(self._numbers) == MOST_NUMBERS:
                raise OutOfMemoryError
            self._numbers = np.empty(min(4 * len(self._numbers), MOST_NUMBERS), np.uint32)
        return spans

    def _shelved(self, parts: list[Ints], limits: _Limits) -> Spans | None:
        """None if some part's spans do not fit its shelf."""
        baskets, frequent, room = self._baskets, len(self._baskets.codes), len(self._numbers) // len(parts)
        spans = Spans(self._numbers, *np.empty((2, len(parts), frequent), np.uint32))

        def fill_shelf(part: int) -> bool:
            stretch = _Stretch(unshared(frequent + 1, np.int32), unshared(frequent // 64 + 1, np.uint64))
            shelf = Shelf(spans.numbers[: (part + 1) * room], *unshared((2, frequent), np.uint32))
            stretch.runs[:] = stretch.ranks[:] = shelf.counts[:] = 0
            stretch.runs[frequent] = 1  # So the rare rank never counts as coming or going.
            runs, rank_of = baskets.index.runs, baskets.rank_of
            fits = _slide(runs, rank_of, parts[part], limits, stretch, shelf, part * room)
            spans.counts[part], spans.last_blocks[part] = shelf.counts, shelf.last_blocks
            return fits

        return spans if all(spread(fill_shelf, range(len(parts)), self._budget)) else None


@kernel
def _slide(
    runs: Runs,
    rank_of: Indexes,
    sessions: Ints,
    limits: _Limits,
    stretch: _Stretch,
    shelf: Shelf,
    free: int,
) -> bool:
    """Slide a stretch along each session, and shelve its spans from `free` on. False if they do not fit."""
    smallest, size, slack, overshoot = limits
    rare, one = np.uint32(len(stretch.runs) - 1), np.uint64(1)
    for place in range(len(sessions)):
        prefetch_runs(runs, sessions, place)
        start = stop = np.uint64(runs.offsets[sessions[place]])
        end = np.uint64(runs.offsets[sessions[place] + 1])
        distinct = rare_events = 0
        while start < end:
            # Take in runs until one is too many. The span ends before that one.
            span_stop, is_new, rank = end, False, rare
            while stop < end:
                rank = rank_of[runs.operations[stop]]
                is_new = stretch.runs[rank] == 0
                stretch.runs[rank] += 1
                distinct += is_new
                rare_events += (runs.starts[stop + one] - runs.starts[stop]) * (rank == rare)
                stop += one
                if (rare_events > slack) | (distinct + rare_events > size + slack + overshoot):
                    span_stop = stop - one
                    break
                stretch.ranks[rank >> 6] |= bit_at(rank) * np.uint64(is_new)
                is_new = False

            roots = distinct - is_new - (smallest - 1)  # A root needs that many commoner operations with it.
            if roots > 0:
                free = shelve(shelf, free, sessions[place], start, span_stop, stretch.ranks, roots)
                if free < 0:
                    return False
            stretch.ranks[rank >> 6] |= bit_at(rank) * np.uint64(is_new)

            # Let go of runs until the stretch is within both limits, or of all at the session's end.
            most_rare, widest = (slack, size + slack) if span_stop < end else (0, 0)
            while (rare_events > most_rare) | (distinct + rare_events > widest):
                rank = rank_of[runs.operations[start]]
                stretch.runs[rank] -= 1
                is_gone = stretch.runs[rank] == 0
                stretch.ranks[rank >> 6] ^= bit_at(rank) * np.uint64(is_gone)
                distinct -= is_gone
                rare_events -= (runs.starts[start + one] - runs.starts[start]) * (rank == rare)
                start += one
    return True
