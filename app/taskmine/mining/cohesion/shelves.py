"""How spans are stored, so that one pass can write them and each root can find its own.

A span is one record, and so costs one trip to memory: a header, and then the number and the bits of each word
of its bitset of ranks that is not zero. Between the records lie blocks. A block has the place of its root's
previous block, and then those of the root's records.
"""

from typing import NamedTuple

import numpy as np

from taskmine.mining.compiled import (
    Indexes,
    Words,
    bit_at,
    highest_bit,
    inlined,
    prefetch_to_write,
    subroutine,
)

SESSION, START, STOP, HEADER = range(4)  # START and STOP count runs.
ENTRY = 3  # A word's number, its low half and its high half.
BLOCK = 64  # Records in a block.
_AHEAD = 512


class Spans(NamedTuple):
    """Shelves, one after another. A session's spans are on one shelf, together and in order."""

    numbers: Indexes
    counts: Indexes  # Per shelf and root, as is the other.
    last_blocks: Indexes


class Shelf(NamedTuple):
    """One thread's share of the spans. `numbers` ends where its room does."""

    numbers: Indexes
    counts: Indexes
    last_blocks: Indexes


@inlined
def shelve(
    shelf: Shelf, record: int, session: int, start: np.uint64, stop: np.uint64, ranks: Words, roots: int
) -> int:
    """Write a span's record, and list it under that many of its rarest ranks.

    Gives the next free place, or -1 if there is none.
    """
    numbers, free = shelf.numbers, np.uint64(record + HEADER)
    if record + HEADER + ENTRY * len(ranks) > len(numbers):
        return -1
    prefetch_to_write(numbers, record + _AHEAD)  # Other cores still hold the last pass's spans.
    numbers[record + SESSION], numbers[record + START], numbers[record + STOP] = session, start, stop
    for word in range(len(ranks)):
        numbers[free], numbers[free + np.uint64(1)] = word, ranks[word]
        numbers[free + np.uint64(2)] = ranks[word] >> np.uint64(32)
        free += np.uint64(ENTRY * (ranks[word] != 0))

    entry = int(np.int64(free)) - ENTRY
    unlisted = word_at(numbers, entry)
    for _ in range(roots):
        if not unlisted:
            entry -= ENTRY
            unlisted = word_at(numbers, entry)
        root = np.uint32(64 * numbers[entry] + highest_bit(unlisted))
        unlisted ^= bit_at(root)
        listed = shelf.counts[root] % np.uint32(BLOCK)
        if listed == 0:
            if free + BLOCK + 1 > len(numbers):
                return -1
            numbers[free], shelf.last_blocks[root] = shelf.last_blocks[root], free
            for place in range(0, BLOCK + 16, 16):
                prefetch_to_write(numbers, np.int64(free) + _AHEAD + place)
            free += np.uint64(BLOCK + 1)
        numbers[np.uint32(shelf.last_blocks[root] + listed + 1)] = record
        shelf.counts[root] += 1
    return int(np.int64(free))


@subroutine
def list_records(spans: Spans, root: int, records: Indexes) -> None:
    """Where the root's records are, in order. There must be room for just as many as it has."""
    stop = len(records)
    for shelf in range(len(spans.counts) - 1, -1, -1):
        block, left = spans.last_blocks[shelf, root], int(np.int64(spans.counts[shelf, root]))
        while left:
            listed = (left - 1) % BLOCK + 1
            left, stop = left - listed, stop - listed
            for place in range(listed):
                records[np.uint32(stop + place)] = spans.numbers[np.uint32(block + 1 + place)]
            block = spans.numbers[block]


@subroutine
def word_at(numbers: Indexes, entry: int) -> np.uint64:
    return np.uint64(numbers[entry + 1]) | np.uint64(numbers[entry + 2]) << np.uint64(32)
