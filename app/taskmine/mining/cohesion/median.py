"""The exact median of a set's outliers, from as few runs as will settle it."""

import math
from typing import NamedTuple

import numpy as np

from taskmine.mining.cohesion.branch import Branch
from taskmine.mining.compiled import Ints, Words, lowest_bit, subroutine
from taskmine.mining.index import LogIndex
from taskmine.mining.outliers import NEVER, Scratch, fewest_outliers


class Candidate(NamedTuple):
    members: Ints
    held: Words  # The root's sessions that hold every member.
    support: int
    live: Words  # The root's spans that do.
    live_sessions: int


@subroutine
def median_outliers(
    index: LogIndex, branch: Branch, candidate: Candidate, slack: int, histogram: Ints, scratch: Scratch
) -> float:
    """The median, or infinity if fewer than half the supporting sessions are within the slack."""
    if not _tally_live_sessions(index, branch, candidate, slack, histogram, scratch):
        return math.inf
    lower = _nth_smallest(histogram, slack, (candidate.support + 1) // 2)
    upper = _nth_smallest(histogram, slack, candidate.support // 2 + 1)
    if upper > slack:
        upper = _fewest_beyond_slack(index, branch, candidate, slack, scratch)
    return (lower + upper) / 2


@subroutine
def _tally_live_sessions(
    index: LogIndex, branch: Branch, candidate: Candidate, slack: int, histogram: Ints, scratch: Scratch
) -> bool:
    """Tally the outliers of the sessions that are within the slack. Gives up once they cannot be half."""
    for outliers in range(slack + 1):
        histogram[outliers] = 0
    misses_left = candidate.live_sessions - (candidate.support + 1) // 2
    span = _next_bit(candidate.live, 0)
    while span >= 0:
        last = _next_bit(branch.session_ends, span)
        fewest = -NEVER
        while 0 <= span <= last and fewest > 0:
            start, stop = branch.starts[span], branch.stops[span]
            span = _next_bit(candidate.live, span + 1)
            while 0 <= span <= last and branch.starts[span] < stop:  # Overlapping spans are read once.
                stop = branch.stops[span]
                span = _next_bit(candidate.live, span + 1)
            fewest = min(fewest, fewest_outliers(index, candidate.members, start, stop, scratch))
        if fewest <= slack:
            histogram[fewest] += 1
        elif misses_left == 0:
            return False
        else:
            misses_left -= 1
        span = _next_bit(candidate.live, last + 1)
    return True


@subroutine
def _fewest_beyond_slack(
    index: LogIndex, branch: Branch, candidate: Candidate, slack: int, scratch: Scratch
) -> int:
    """Spans say nothing of counts beyond the slack, so this reads whole sessions."""
    fewest = -NEVER
    place = _next_bit(candidate.held, 0)
    while place >= 0 and fewest > slack + 1:
        session = branch.sessions[place]
        start, stop = index.run_offsets[session], index.run_offsets[session + 1]
        outliers = fewest_outliers(index, candidate.members, start, stop, scratch)
        if outliers > slack:
            fewest = min(fewest, outliers)
        place = _next_bit(candidate.held, place + 1)
    return fewest


@subroutine
def _nth_smallest(histogram: Ints, slack: int, nth: int) -> int:
    for outliers in range(slack + 1):
        nth -= histogram[outliers]
        if nth <= 0:
            return outliers
    return slack + 1


@subroutine
def _next_bit(bitset: Words, start: int) -> int:
    """The first set bit from `start` on, or -1."""
    wanted = ~np.uint64(0) << np.uint64(start & 63)
    for word in range(start >> 6, len(bitset)):
        if bitset[word] & wanted:
            return word * 64 + lowest_bit(bitset[word] & wanted)
        wanted = ~np.uint64(0)
    return -1
