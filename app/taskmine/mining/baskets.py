"""Sessions as sets of frequent operations, seen from each set's rarest member: its root."""

from typing import NamedTuple, TypeVar

import numpy as np

from taskmine.mining.budget import Budget, spread
from taskmine.mining.compiled import (
    Flag,
    Indexes,
    Ints,
    Longs,
    Words,
    bit_at,
    count_bits,
    inlined,
    is_raised,
    kernel,
    prefetch_ahead,
    subroutine,
)
from taskmine.mining.index import LogIndex

MOST_CACHED_BYTES = 256 * 2**20
FEW_OPERATIONS = 256
NO_BITS, ALL_BITS = np.uint64(0), ~np.uint64(0)

Count = TypeVar("Count", int, Longs)


class Partners(NamedTuple):
    """The commoner operations that are frequent together with a root. Only they can join it in a set."""

    root_code: int
    ranks: Longs  # Rarest first.
    codes: Ints
    sessions: Ints  # The root's sessions.
    held: Words  # A row per partner, with a bit for each of those sessions that holds it.


class _Contents(NamedTuple):
    """Session s holds the ranks from ranks[starts[s]] on, ascending. A session's runs make room enough."""

    starts: Ints
    ranks: Indexes


class Baskets:
    """Frequent operations go by rank here: 0 is the commonest, and the rare ones all share the last."""

    def __init__(self, index: LogIndex, threshold: int, among: Ints | None = None) -> None:
        """`among` names the frequent operations, for a caller that knows better than the threshold."""
        self.index, self.threshold = index, threshold
        frequent = np.flatnonzero(index.supports >= threshold) if among is None else among
        self.codes = frequent[np.argsort(-index.supports[frequent], kind="stable")].astype(np.int32)
        self.rank_of = np.full(len(index.supports), len(frequent), np.uint32)
        self.rank_of[self.codes] = np.arange(len(frequent))

        self.run_counts = np.diff(index.run_offsets)  # Per session.
        self.sizes = np.zeros(len(index.run_offsets) - 1, np.int32)  # Frequent operations per session.
        self._contents = _Contents(index.run_offsets, np.empty(len(index.run_operations), np.uint32))
        _fill_baskets(index.holders, index.holder_offsets, self.codes, self.sizes, self._contents)
        self._partners: dict[int, Partners] = {}
        self._cached_bytes = 0

    @property
    def largest_size(self) -> int:
        """No frequent set has more members than this."""
        return int(np.partition(self.sizes, -self.threshold)[-self.threshold])

    def most_partners(self, budget: Budget) -> Ints:
        """For each root, a number of partners that it does not exceed.

        Among thousands of operations most have none, and counting is much quicker than finding their bitsets.
        """
        counts, index = np.arange(len(self.codes), dtype=np.int32), self.index
        extents = np.column_stack([index.holder_offsets[self.codes], index.holder_offsets[self.codes + 1]])

        def count(first: int) -> None:
            together, some = np.zeros(len(counts), np.int32), counts[first : first + FEW_OPERATIONS]
            _count_partners(
                self._contents, index.holders, extents, self.threshold, together, some, budget.stop
            )

        if len(counts) > FEW_OPERATIONS:
            spread(count, range(FEW_OPERATIONS, len(counts), FEW_OPERATIONS), budget)
        return counts

    def partners(self, root: int) -> Partners:
        if root in self._partners:
            return self._partners[root]
        sessions = self.index.sessions_of(self.codes[root])
        held = bit_rows(root, len(sessions))
        together = np.empty(root, np.int32)
        _mark_held(self._contents, sessions, held, together)
        ranks = np.flatnonzero(together >= self.threshold)[::-1]
        partners = Partners(int(self.codes[root]), ranks, self.codes[ranks], sessions, held[ranks])
        if self._cached_bytes < MOST_CACHED_BYTES:
            self._partners[root] = partners
            self._cached_bytes += ranks.nbytes + partners.codes.nbytes + partners.held.nbytes
        return partners


def bit_rows(rows: int, bits: int) -> Words:
    return np.zeros((rows, words_for(bits)), np.uint64)


@subroutine
def words_for(bits: Count) -> Count:
    """Rounded up to whole vectors, so that a loop over them has no slow remainder."""
    return (bits + 511) // 512 * 8


@subroutine
def fill(bitset: Words, bits: np.uint64) -> None:
    for word in range(len(bitset)):
        bitset[word] = bits


@subroutine
def count_shared(one: Words, other: Words) -> int:
    shared = 0
    for word in range(len(one)):
        shared += count_bits(one[word] & other[word])
    return shared


@inlined
def intersect(one: Words, other: Words, both: Words) -> None:
    for word in range(len(one)):
        both[word] = one[word] & other[word]


@kernel
def _fill_baskets(holders: Ints, offsets: Longs, codes: Ints, sizes: Ints, contents: _Contents) -> None:
    for rank in range(len(codes)):
        for entry in range(offsets[codes[rank]], offsets[codes[rank] + 1]):
            session = holders[entry]
            contents.ranks[contents.starts[session] + sizes[session]] = rank
            sizes[session] += 1


@kernel
def _count_partners(
    contents: _Contents,
    holders: Ints,
    extents: Longs,
    threshold: int,
    together: Ints,
    counts: Ints,
    stop: Flag,
) -> None:
    """Replace each root in `counts` by its number of partners. `together` is all zeros, before and after."""
    for place in range(len(counts)):
        if is_raised(stop):
            return
        root, partners = counts[place], 0
        for step in range(1, -2, -2):  # Add each session, and then take it away again.
            for holder in range(extents[root, 0], extents[root, 1]):
                entry = np.int64(contents.starts[holders[holder]])
                while contents.ranks[entry] < root:
                    together[contents.ranks[entry]] += step
                    partners += (step == 1) & (together[contents.ranks[entry]] == threshold)
                    entry += 1
        counts[place] = partners


@kernel
def _mark_held(contents: _Contents, sessions: Ints, held: Words, together: Ints) -> None:
    root = len(held)
    for place in range(len(sessions)):
        prefetch_ahead(contents.ranks, contents.starts, sessions, place)
        entry, column, bit = np.uint64(contents.starts[sessions[place]]), np.uint64(place >> 6), bit_at(place)
        while contents.ranks[entry] < root:
            held[contents.ranks[entry], column] |= bit
            entry += np.uint64(1)
    for rank in range(root):
        together[rank] = count_shared(held[rank], held[rank])
