"""A candidate's live sessions, read a few at a time and no further than the median needs."""

from typing import NamedTuple

import numpy as np

from taskmine.mining.cohesion.branch import Branch
from taskmine.mining.cohesion.shelves import SESSION, START, STOP
from taskmine.mining.compiled import Indexes, Ints, Words, lowest_bit, subroutine, unshared
from taskmine.mining.index import Runs
from taskmine.mining.outliers import AT_ONCE, BEYOND_ANY, Scratch, count_outliers


class Few(NamedTuple):
    """The sessions in hand."""

    extents: Indexes  # Their live spans, joined where they overlap.
    offsets: Indexes  # Session s has the extents from offsets[s] up to offsets[s + 1].
    outliers: Ints
    unsettled: Indexes

    @classmethod
    def for_spans(cls, spans: int) -> "Few":
        offsets, unsettled = unshared((2, AT_ONCE + 1), np.uint32)
        offsets[0] = 0
        return cls(unshared((spans + 1, 2), np.uint32), offsets, unshared(AT_ONCE, np.int32), unsettled)


@subroutine
def take_sessions(branch: Branch, live: Words, word: int, few: Few) -> tuple[int, int]:
    """Take the next sessions out of `live`, from that word on. Gives their number, and the word reached."""
    sessions = extents = np.uint64(0)
    session, first, stop = ~np.uint32(0), np.uint32(0), np.uint32(0)
    while word < len(live):
        spans = live[word]
        while spans:
            span = np.uint32(64 * word + lowest_bit(spans))
            is_new = branch.spans[span, SESSION] != session
            if sessions + np.uint64(is_new) > AT_ONCE:
                live[word] = spans
                return AT_ONCE, word
            is_apart = is_new | (branch.spans[span, START] >= stop)
            first = branch.spans[span, START] if is_apart else first
            session, stop = branch.spans[span, SESSION], branch.spans[span, STOP]
            sessions, extents = sessions + np.uint64(is_new), extents + np.uint64(is_apart)
            few.extents[extents - np.uint64(1), 0], few.extents[extents - np.uint64(1), 1] = first, stop
            few.offsets[sessions] = extents
            spans &= spans - np.uint64(1)
        word += 1
    return int(np.int64(sessions)), word


@subroutine
def read_sessions(runs: Runs, members: Ints, sessions: int, floor: int, few: Few, scratch: Scratch) -> None:
    """Count their outliers, an extent of each at a time. A session is left once it is down to the floor."""
    for session in range(sessions):
        few.unsettled[session], few.outliers[session] = session, BEYOND_ANY
    step = 0
    while sessions:
        for place in range(sessions):
            extent = np.uint32(few.offsets[few.unsettled[place]] + step)
            scratch.extents[place, 0], scratch.extents[place, 1] = few.extents[extent]
        count_outliers(runs, members, sessions, scratch)
        step, kept = step + 1, 0
        for place in range(sessions):
            one = few.unsettled[np.uint32(kept)] = few.unsettled[place]
            few.outliers[one] = min(few.outliers[one], scratch.fewest[place])
            kept += (few.outliers[one] > floor) & (few.offsets[one] + step < few.offsets[one + 1])
        sessions = kept
