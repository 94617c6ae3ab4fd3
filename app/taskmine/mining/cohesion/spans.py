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

MOST_NUMBERS = 2**28  # 1 GB of records and as much again for their index, over all threads.
OVERSHOOT = 2  # Spans this much wider than they need be are half as many, and bound almost as well.


# A span is stored as one record, so that reading it costs one trip to memory: a header, and then the number
# and the bits of each word of its bitset of ranks that is not zero.
SESSION, START, STOP, LENGTH, HEADER = range(5)  # START and STOP count runs.
ENTRY = 3  # A word's number, its low half and its high half.


class Spans(NamedTuple):
    """The spans of some sessions. A session's spans are together and in order."""

    records: Indexes
    root_offsets: Indexes  # Root r's records start at by_root[root_offsets[r]:root_offsets[r + 1]].
    by_root: Indexes


class _Stretch(NamedTuple):
    runs: Ints  # Per rank: how many of the stretch's runs it has.
    ranks: Words  # A bitset of the frequent ranks that have any.


def find_spans(baskets: Baskets, sessions: Ints, runs: int, size: int, slack: int) -> Spans:
    """The spans of these sessions, which have this many runs."""
    index, frequent = baskets.index, len(baskets.codes)
    stretch = _Stretch(np.zeros(frequent + 1, np.int32), np.zeros(words_for(frequent + 1), np.uint64))
    stretch.runs[frequent] = 1  # So the rare rank never counts as coming or going.
    # Memory that is never written to costs nothing, so there is room for a span per run.
    longest_record = HEADER + ENTRY * len(stretch.ranks)
    allowance = MOST_NUMBERS * runs // len(index.run_operations)
    records = np.empty(min(runs * longest_record, allowance) + longest_record, np.uint32)
    end, roots = _slide(index.runs, baskets.rank_of, sessions, size, slack, stretch, records)
    if end < 0 or roots > allowance:
        raise OutOfMemoryError
    spans = Spans(records[:end], np.zeros(frequent + 2, np.uint32), np.empty(roots, np.uint32))
    _group_by_root(spans, size)
    return spans


@kernel
def _slide(
    runs: Runs, rank_of: Indexes, sessions: Ints, size: int, slack: int, stretch: _Stretch, records: Indexes
) -> tuple[int, int]:
    """Slide a stretch along each session. Gives the records' end, or -1 if full, and their roots' count."""
    rare, one = np.uint32(len(stretch.runs) - 1), np.uint64(1)
    record = roots = 0
    for place in range(len(sessions)):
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
                if (rare_events > slack) | (distinct + rare_events > size + slack + OVERSHOOT):
                    span_stop = stop - one
                    break
                stretch.ranks[rank >> 6] |= bit_at(rank) * np.uint64(is_new)
                is_new = False

            if distinct - is_new >= size:
                if record + HEADER + ENTRY * len(stretch.ranks) > len(records):
                    return -1, 0
                records[record + SESSION], records[record + START] = sessions[place], start
                records[record + STOP] = span_stop
                record = _write_words(stretch.ranks, records, record)
                roots += distinct - is_new - (size - 1)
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
    return record, roots


@subroutine
def _write_words(bitset: Words, records: Indexes, record: int) -> int:
    entry = record + HEADER
    for number in range(len(bitset)):
        records[entry], records[entry + 1] = number, bitset[number]
        records[entry + 2] = bitset[number] >> np.uint64(32)
        entry += ENTRY * (bitset[number] != 0)
    records[record + LENGTH] = entry - record
    return entry


@subroutine
def word_at(records: Indexes, entry: int) -> np.uint64:
    return np.uint64(records[entry + 1]) | np.uint64(records[entry + 2]) << np.uint64(32)


@kernel
def _group_by_root(spans: Spans, size: int) -> None:
    """A counting sort. An operation can be a root only where `size - 1` commoner ones are with it."""
    records, offsets = spans.records, spans.root_offsets
    for placing in range(2):
        record = 0
        while record < len(records):
            to_skip = size - 1
            for entry in range(record + HEADER, record + records[record + LENGTH], ENTRY):
                roots, first_rank = word_at(records, entry), 64 * records[entry]
                skipped = min(to_skip, count_bits(roots))
                to_skip -= skipped
                for _ in range(skipped):
                    roots &= roots - np.uint64(1)
                while roots:
                    slot = np.uint32(first_rank + lowest_bit(roots) + 2 - placing)
                    roots &= roots - np.uint64(1)
                    if placing:
                        spans.by_root[offsets[slot]] = record
                    offsets[slot] += 1
            record += records[record + LENGTH]
        if not placing:
            for root in range(2, len(offsets)):
                offsets[root] += offsets[root - 1]
