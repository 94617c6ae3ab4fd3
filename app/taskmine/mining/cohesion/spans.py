"""Spans: the parts of a session in which a set of a given size could have few enough outliers.

A stretch with `size` members and at most `slack` outliers has at most `slack` events of rare operations. Its
width, which is those events plus its distinct frequent operations, is at most `size + slack`. Spans overlap
so that every stretch within both limits lies in one, whatever the members are.
"""

from typing import NamedTuple

import numpy as np

from taskmine.mining.baskets import Baskets, words_for
from taskmine.mining.budget import OutOfMemoryError
from taskmine.mining.compiled import Indexes, Ints, Words, bit_at, count_bits, kernel, lowest_bit, subroutine
from taskmine.mining.index import Runs

MOST_ENTRIES = 2**27  # 1.5 GB of spans' operations, over all shelves.
OVERSHOOT = 2  # Spans this much wider than they need be are half as many, and bound almost as well.


class Shelf(NamedTuple):
    """The spans of some sessions. A session's spans are together and in order."""

    spans: Indexes  # A row per span, with the columns below.
    words: Words  # A span's entries are the words of its bitset of ranks that are not zero.
    word_numbers: Indexes


SESSION, START, STOP, FIRST_ENTRY = range(4)  # START and STOP count runs.


class Spans(NamedTuple):
    shelf: Shelf
    root_offsets: Indexes  # Root r has the spans by_root[root_offsets[r]:root_offsets[r + 1]].
    by_root: Indexes


class _Stretch(NamedTuple):
    runs: Ints  # Per rank: how many of the stretch's runs it has.
    ranks: Words  # A bitset of the frequent ranks that have any.


def find_spans(baskets: Baskets, sessions: Ints, runs: int, size: int, slack: int) -> Spans:
    """The spans of these sessions, which have this many runs."""
    index, frequent = baskets.index, len(baskets.codes)
    stretch = _Stretch(np.zeros(frequent + 1, np.int32), np.zeros(words_for(frequent + 1), np.uint64))
    # Memory that is never written to costs nothing, so there is room for a span per run.
    entries = min(runs * len(stretch.ranks), MOST_ENTRIES * runs // len(index.run_operations))
    entries += len(stretch.ranks)
    shelf = Shelf(
        np.empty((runs + 1, 4), np.uint32), np.empty(entries, np.uint64), np.empty(entries, np.uint32)
    )
    count, roots = _slide(index.runs, baskets.rank_of, sessions, size, slack, stretch, shelf)
    if count < 0 or (roots > 4 * len(shelf.words) and roots > MOST_ENTRIES):
        raise OutOfMemoryError
    root_offsets, by_root = np.zeros(frequent + 2, np.uint32), np.empty(roots, np.uint32)
    _group_by_root(shelf, count, size, root_offsets, by_root)
    return Spans(shelf, root_offsets[:-1], by_root)


@kernel
def _slide(
    runs: Runs, rank_of: Indexes, sessions: Ints, size: int, slack: int, stretch: _Stretch, shelf: Shelf
) -> tuple[int, int]:
    """Slide a stretch along each session. Counts the spans, or -1 if out of room, and their possible roots."""
    rare = len(stretch.runs) - 1
    count = roots = shelf.spans[0, FIRST_ENTRY] = 0
    for place in range(len(sessions)):
        session = sessions[place]
        start, end = np.int64(runs.offsets[session]), runs.offsets[session + 1]
        distinct = rare_events = 0
        for stop in range(start, end + 1):
            # The session's end acts as a rare run that no stretch can take in.
            rank = rank_of[runs.operations[np.uint64(stop)]] if stop < end else np.uint32(rare)
            more_rare = _length(runs, stop) * (rank == rare) if stop < end else slack + 1
            is_new = (stretch.runs[rank] == 0) & (rank != rare)
            rare_events += more_rare
            is_full = (rare_events > slack) | (distinct + is_new + rare_events > size + slack + OVERSHOOT)
            if is_full and distinct >= size:
                if not _shelve(stretch, shelf, count):
                    return -1, 0
                shelf.spans[count, SESSION], shelf.spans[count, START] = session, start
                shelf.spans[count, STOP] = stop
                count, roots = count + 1, roots + distinct - (size - 1)
            stretch.runs[rank] += 1
            stretch.ranks[rank >> 6] |= bit_at(rank) * np.uint64(is_new)
            distinct += is_new
            while is_full and start < end:
                rank = rank_of[runs.operations[np.uint64(start)]]
                stretch.runs[rank] -= 1
                is_gone = (stretch.runs[rank] == 0) & (rank != rare)
                stretch.ranks[rank >> 6] ^= bit_at(rank) * np.uint64(is_gone)
                distinct -= is_gone
                rare_events -= _length(runs, start) * (rank == rare)
                start += 1
                is_full = (rare_events > slack) | (distinct + rare_events > size + slack)
    return count, roots


@subroutine
def _length(runs: Runs, run: int) -> int:
    return int(runs.starts[np.uint64(run + 1)] - runs.starts[np.uint64(run)])


@subroutine
def _shelve(stretch: _Stretch, shelf: Shelf, span: int) -> bool:
    entry = np.int64(shelf.spans[span, FIRST_ENTRY])
    if entry + len(stretch.ranks) > len(shelf.words):
        return False
    for number in range(len(stretch.ranks)):
        shelf.words[entry], shelf.word_numbers[entry] = stretch.ranks[number], number
        entry += stretch.ranks[number] != 0
    shelf.spans[span + 1, FIRST_ENTRY] = entry
    return True


@kernel
def _group_by_root(shelf: Shelf, count: int, size: int, offsets: Indexes, by_root: Indexes) -> None:
    """A counting sort. An operation can be a root only where `size - 1` commoner ones are with it."""
    for placing in range(2):
        for span in range(count):
            to_skip = size - 1
            for entry in range(shelf.spans[span, FIRST_ENTRY], shelf.spans[span + 1, FIRST_ENTRY]):
                roots, first_rank = shelf.words[entry], 64 * shelf.word_numbers[entry]
                skipped = min(to_skip, count_bits(roots))
                to_skip -= skipped
                for _ in range(skipped):
                    roots &= roots - np.uint64(1)
                while roots:
                    root = np.uint32(first_rank + lowest_bit(roots))
                    roots &= roots - np.uint64(1)
                    if placing:
                        by_root[offsets[root + 1]] = span
                    offsets[root + 2 - placing] += 1
        if not placing:
            for root in range(2, len(offsets)):
                offsets[root] += offsets[root - 1]
