"""Sessions as sets of frequent operations, seen from each set's rarest member: its root."""

from typing import NamedTuple

import numpy as np

from taskmine.mining.compiled import Indexes, Ints, Longs, Words, count_bits, kernel, set_bit, subroutine
from taskmine.mining.index import LogIndex

MOST_CACHED_BYTES = 256 * 2**20


class Partners(NamedTuple):
    """The commoner operations that are frequent together with a root. Only they can join it in a set."""

    root_code: int
    ranks: Longs  # Rarest first.
    codes: Ints
    sessions: Ints  # The root's sessions.
    held: Words  # A row per partner, with a bit for each of those sessions that holds it.


class Baskets:
    """Frequent operations go by rank here: 0 is the commonest, and the rare ones all share the last."""

    def __init__(self, index: LogIndex, threshold: int) -> None:
        self.index, self.threshold = index, threshold
        frequent = np.flatnonzero(index.supports >= threshold)
        self.codes = frequent[np.argsort(-index.supports[frequent], kind="stable")].astype(np.int32)
        self.rank_of = np.full(len(index.supports), len(frequent), np.uint32)
        self.rank_of[self.codes] = np.arange(len(frequent))

        # Session s holds ranks[starts[s]:starts[s] + sizes[s]], ascending. A session's runs make room enough.
        self.sizes = np.zeros(len(index.run_offsets) - 1, np.int32)
        self._ranks = np.empty(len(index.run_operations), np.uint32)
        _fill_baskets(
            index.holders, index.holder_offsets, self.codes, index.run_offsets, self.sizes, self._ranks
        )
        self._partners: dict[int, Partners] = {}
        self._cached_bytes = 0

    @property
    def largest_size(self) -> int:
        """No frequent set has more members than this."""
        return int(np.partition(self.sizes, -self.threshold)[-self.threshold])

    def partners(self, root: int) -> Partners:
        if root in self._partners:
            return self._partners[root]
        sessions = self.index.sessions_of(self.codes[root])
        held = bit_rows(root, len(sessions))
        together = np.empty(root, np.int32)
        _mark_held(self.index.run_offsets, self._ranks, sessions, held, together)
        ranks = np.flatnonzero(together >= self.threshold)[::-1]
        partners = Partners(int(self.codes[root]), ranks, self.codes[ranks], sessions, held[ranks])
        if self._cached_bytes < MOST_CACHED_BYTES:
            self._partners[root] = partners
            self._cached_bytes += ranks.nbytes + partners.codes.nbytes + partners.held.nbytes
        return partners


def bit_rows(rows: int, bits: int) -> Words:
    return np.zeros((rows, words_for(bits)), np.uint64)


def words_for(bits: int) -> int:
    return (bits + 63) // 64


@subroutine
def count_shared(one: Words, other: Words) -> int:
    shared = 0
    for word in range(len(one)):
        shared += count_bits(one[word] & other[word])
    return shared


@subroutine
def intersect(one: Words, other: Words, both: Words) -> None:
    for word in range(len(one)):
        both[word] = one[word] & other[word]


@kernel
def _fill_baskets(
    holders: Ints, offsets: Longs, codes: Ints, starts: Ints, sizes: Ints, ranks: Indexes
) -> None:
    for rank in range(len(codes)):
        for entry in range(offsets[codes[rank]], offsets[codes[rank] + 1]):
            session = holders[entry]
            ranks[starts[session] + sizes[session]] = rank
            sizes[session] += 1


@kernel
def _mark_held(starts: Ints, ranks: Indexes, sessions: Ints, held: Words, together: Ints) -> None:
    root = len(held)
    for place in range(len(sessions)):
        entry = np.int64(starts[sessions[place]])
        while ranks[entry] < root:
            set_bit(held, ranks[entry], place)
            entry += 1
    for rank in range(root):
        together[rank] = count_shared(held[rank], held[rank])
