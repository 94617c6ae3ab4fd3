"""All that the search knows about the sets with one root, as bitsets over the root's spans."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from taskmine.mining.baskets import Baskets, bit_rows, rows_of
from taskmine.mining.cohesion.spans import Shelf, Spans
from taskmine.mining.compiled import Ints, Words, count_bits, kernel, set_bit, subroutine


class Branch(NamedTuple):
    root: int  # A code, as the partners are.
    partners: Ints
    sessions: Ints  # The root's sessions.
    held: Words  # Per partner: the sessions that hold it.
    near: Words  # Per partner: the spans that hold it.
    session_ends: Words  # Marks each session's last span.
    starts: Ints  # Per span, in runs.
    stops: Ints


def grow_branch(baskets: Baskets, shelves: Sequence[Spans], root: int) -> Branch:
    partners = baskets.partners(root)
    chosen = [spans.by_root[spans.root_offsets[root] : spans.root_offsets[root + 1]] for spans in shelves]
    count = sum(map(len, chosen))
    bitsets, extents = bit_rows(len(partners.ranks) + 2, count), np.empty((2, count), np.int32)
    rows, first = rows_of(partners.ranks, root), 0
    for spans, picks in zip(shelves, chosen, strict=True):
        _mark_spans(spans.shelf, picks, first, rows, bitsets, extents)
        first += len(picks)
    return Branch(
        int(baskets.codes[root]),
        baskets.codes[partners.ranks],
        partners.sessions,
        partners.held,
        bitsets[:-2],
        bitsets[-1],
        *extents,
    )


@kernel
def _mark_spans(shelf: Shelf, picks: Ints, first_bit: int, rows: Ints, bitsets: Words, extents: Ints) -> None:
    root = len(rows)
    for pick in range(len(picks)):
        span, bit = picks[pick], first_bit + pick
        extents[0, bit], extents[1, bit] = shelf.starts[span], shelf.stops[span]
        if pick + 1 == len(picks) or shelf.sessions[picks[pick + 1]] != shelf.sessions[span]:
            set_bit(bitsets, len(bitsets) - 1, bit)
        entry = shelf.offsets[span]
        while shelf.ranks[entry] < root:
            set_bit(bitsets, rows[shelf.ranks[entry]], bit)
            entry += 1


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
