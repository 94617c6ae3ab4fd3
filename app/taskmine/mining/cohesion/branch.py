"""All that the search knows about the sets with one root, as bitsets over the root's spans."""

from typing import NamedTuple

import numpy as np

from taskmine.mining.baskets import ALL_BITS, NO_BITS, Partners, fill, intersect, words_for
from taskmine.mining.cohesion.shelves import ENTRY, HEADER, SESSION, START, STOP, Spans, list_records, word_at
from taskmine.mining.compiled import Indexes, Longs, Words, bit_at, count_bits, prefetch, subroutine
from taskmine.mining.index import LogIndex

LOOK_AHEAD = 32  # Spans. A root's are scattered, so each is fetched from memory before it is needed.


class Branch(NamedTuple):
    held: Words  # Per partner: the root's sessions that hold it.
    near: Words  # Per partner: the root's spans that hold it.
    session_ends: Words  # Marks each session's last span.
    spans: Indexes  # The header of each.


def whole_sessions(index: LogIndex, partners: Partners) -> Branch:
    """The branch that rules nothing out: each session is one span."""
    sessions = partners.sessions
    spans = np.column_stack([sessions, index.run_offsets[sessions], index.run_offsets[sessions + 1]])
    session_ends = np.full(words_for(len(sessions)), ALL_BITS, np.uint64)
    return Branch(partners.held, partners.held, session_ends, spans.view(np.uint32))


@subroutine
def fill_branch(
    spans: Spans, root: int, ranks: Longs, picks: Indexes, by_rank: Words, branch: Branch
) -> None:
    """From the root's spans and its partners' ranks. `picks` and `by_rank` are working memory."""
    list_records(spans, root, picks)
    fill(branch.session_ends, NO_BITS)
    for rank in range(len(by_rank)):
        fill(by_rank[rank], NO_BITS)
    _gather(spans.numbers, picks, by_rank, branch)
    _transpose_squares(by_rank, ranks[0])
    for partner in range(len(ranks)):
        intersect(by_rank[ranks[partner]], by_rank[ranks[partner]], branch.near[partner])


@subroutine
def _gather(records: Indexes, picks: Indexes, squares: Words, branch: Branch) -> None:
    """Copy the picked records, as far as the root's word. Each word goes where its transposed bits belong."""
    root_word, last = len(squares) // 64 - 1, len(picks) - 1
    for pick in range(len(picks)):
        coming = picks[np.uint32(min(pick + LOOK_AHEAD, last))]
        prefetch(records, coming)
        prefetch(records, coming + HEADER + 2 * ENTRY - 1)  # Most records cross into a second cache line.
        record, place = picks[pick], np.uint32(pick)
        header = records[record + SESSION], records[record + START], records[record + STOP]
        branch.spans[place, SESSION], branch.spans[place, START], branch.spans[place, STOP] = header
        is_last = pick == last or records[picks[pick + 1] + SESSION] != header[SESSION]
        branch.session_ends[place >> 6] |= bit_at(place) * np.uint64(is_last)
        entry = record + HEADER
        while True:
            squares[64 * records[entry] + (place & 63), place >> 6] = word_at(records, entry)
            if records[entry] == root_word:
                break
            entry += ENTRY


@subroutine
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
