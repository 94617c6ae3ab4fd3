"""All that the search knows about the sets with one root, as bitsets over the root's spans."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from taskmine.mining.baskets import Partners, words_for
from taskmine.mining.cohesion.spans import ENTRY, HEADER, SESSION, START, STOP, Spans, word_at
from taskmine.mining.compiled import Indexes, Words, bit_at, count_bits, kernel, prefetch, subroutine
from taskmine.mining.index import LogIndex

LOOK_AHEAD = 16  # Spans. A root's are scattered, so each is fetched from memory before it is needed.


class Branch(NamedTuple):
    held: Words  # Per partner: the root's sessions that hold it.
    near: Words  # Per partner: the root's spans that hold it.
    session_ends: Words  # Marks each session's last span.
    extents: Indexes  # Per span: its first run, and the run after its last.


def grow_branch(shelves: Sequence[Spans], root: int, partners: Partners) -> Branch:
    chosen = [spans.by_root[spans.root_offsets[root] : spans.root_offsets[root + 1]] for spans in shelves]
    count = sum(map(len, chosen))
    # Until it is transposed, `near` has each span's bitset of ranks where its bits belong.
    near = np.zeros((64 * words_for(root + 1), words_for(count)), np.uint64)
    session_ends, extents = np.zeros(words_for(count), np.uint64), np.empty((count, 2), np.uint32)
    branch = Branch(partners.held, near, session_ends, extents)
    first = 0
    for spans, picks in zip(shelves, chosen, strict=True):
        _gather(spans.records, picks, first, branch)
        first += len(picks)
    _transpose_squares(near, partners.ranks[0])
    return Branch(partners.held, near[partners.ranks], session_ends, extents)


def whole_sessions(index: LogIndex, partners: Partners) -> Branch:
    """The branch that rules nothing out: each session is one span."""
    sessions = partners.sessions
    extents = index.run_offsets.view(np.uint32)[np.column_stack([sessions, sessions + 1])]
    session_ends = np.full(words_for(len(sessions)), 2**64 - 1, np.uint64)
    return Branch(partners.held, partners.held, session_ends, extents)


@kernel
def _gather(records: Indexes, picks: Indexes, first: int, branch: Branch) -> None:
    """Copy the picked records into the branch, from place `first` on, each as far as the root's word."""
    root_word, last = len(branch.near) // 64 - 1, len(picks) - 1
    for pick in range(len(picks)):
        prefetch(records, picks[min(pick + LOOK_AHEAD, last)] + STOP)
        record, place = picks[pick], np.uint32(first + pick)
        branch.extents[place, 0], branch.extents[place, 1] = records[record + START], records[record + STOP]
        is_last = pick == last or records[picks[pick + 1] + SESSION] != records[record + SESSION]
        branch.session_ends[place >> 6] |= bit_at(place) * np.uint64(is_last)
        entry = record + HEADER
        while True:
            branch.near[64 * records[entry] + (place & 63), place >> 6] = word_at(records, entry)
            if records[entry] == root_word:
                break
            entry += ENTRY


@kernel
def _transpose_squares(squares: Words, last_row: int) -> None:
    """Transpose, as far as that row needs, each square of bits that 64 words in a column make.

    Swapping the two off-diagonal quarters of a square, then of its quarters and so on, transposes it.
    """
    side, low_bits = 32, np.uint64(0xFFFFFFFF)
    while side:
        for row in range((last_row | 63) + 1):
            if row & side == 0:
                upper, lower = squares[row], squares[row + side]
                for column in range(len(upper)):
                    differences = ((upper[column] >> np.uint64(side)) ^ lower[column]) & low_bits
                    upper[column] ^= differences << np.uint64(side)
                    lower[column] ^= differences
        side >>= 1
        low_bits ^= low_bits << np.uint64(side)


@subroutine
def count_live_sessions(live: Words, near: Words, session_ends: Words) -> int:
    """Count the sessions with a span in both bitsets.

    Adding ones to all of a session's bits but its last carries into the last if any of them was set.
    """
    sessions, carry = 0, np.uint64(0)
    for word in range(len(live)):
        spans, inner = live[word] & near[word], ~session_ends[word]
        total = (spans & inner) + inner
        carried = total + carry
        carry = np.uint64((total < inner) | (carried < total))
        sessions += count_bits((carried | spans) & session_ends[word])
    return sessions


@subroutine
def most_live_sessions(live: Words, near: Words, session_ends: Words) -> int:
    """The same, but a session counts once in each word. With no carry between words, it is vectorised."""
    sessions = 0
    for word in range(len(live)):
        spans, ends = live[word] & near[word], session_ends[word] | bit_at(63)
        sessions += count_bits((((spans & ~ends) + ~ends) | spans) & ends)
    return sessions
