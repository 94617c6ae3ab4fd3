"""Membership cohesion for tasks whose order matters.

Demanding an order never removes an outlier. So the cohesion search finds the sets that could score well
enough in their best sessions, and only their orders are tried, and only where the set is tight.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from taskmine.log import Log
from taskmine.mining import growth
from taskmine.mining.cohesion.pruned import PrunedSearch
from taskmine.mining.compiled import Ints, kernel
from taskmine.mining.growth import SESSION, START, Frontier, Step, Stream
from taskmine.mining.offering import offer
from taskmine.mining.options import MiningOptions
from taskmine.mining.result import Result
from taskmine.mining.search import Search, ranked
from taskmine.mining.spans import ABSENT, extra_events_in_order
from taskmine.progress import Progress


def mine(log: Log, options: MiningOptions, progress: Progress) -> Result:
    return ranked(log, options, progress, _fill)


def _fill(search: Search) -> None:
    stream = Stream.of_log(search.index)
    orders = _Orders(search, stream, growth.single_operations(stream), int(np.diff(stream.offsets).max()))
    PrunedSearch(search, best_case=orders.try_sets).fill()


class Excerpt(NamedTuple):
    """A set's member events in the parts of the log where it is tight."""

    sessions: Ints
    places: Ints  # Which member it is.
    outliers: Ints  # Before it. A stretch's count is the difference.


@dataclass(frozen=True)
class _Orders:
    search: Search
    stream: Stream
    singles: Frontier
    longest_session: int

    def try_sets(self, sets: Ints, best_scores: NDArray[np.float64]) -> None:
        for row in np.argsort(-best_scores):
            if best_scores[row] >= self.search.board.cutoff:
                self._try_orders(sets[row])

    def _try_orders(self, members: Ints) -> None:
        size, search = len(members), self.search
        slack = math.floor(min(size - search.board.cutoff, self.longest_session))
        # The median is within the slack only if half the supporting sessions are.
        step = Step(search.threshold if slack == self.longest_session else (search.threshold + 1) // 2, slack)
        excerpt = self._excerpt(members, slack)
        if excerpt is None:
            return
        singles, sessions = growth.single_operations(excerpt), search.index.sessions_holding(members)
        for found in growth.descend(
            excerpt, singles, size, lambda batch: growth.grow(excerpt, batch, step), search.budget
        ):
            for places, tight in zip(found.members, found.supports, strict=True):
                self._score(members[places], sessions, slack, tight)

    def _score(self, members: Ints, sessions: Ints, slack: int, tight_sessions: int) -> None:
        """Count the outliers in whole sessions, and give up once most are sure to be past the slack."""
        self.search.budget.check()
        outliers, start, stop = np.empty(0, np.int32), 0, tight_sessions
        while start < len(sessions):
            more = extra_events_in_order(self.search.index, members, sessions[start:stop], free_members=True)
            outliers = np.append(outliers, more[more < ABSENT])
            if (outliers > slack).sum() > tight_sessions:
                return
            start, stop = stop, stop + tight_sessions
        if len(outliers) >= self.search.threshold:
            offer(self.search, [members], [len(members) - np.median(outliers)], [len(outliers)])

    def _excerpt(self, members: Ints, slack: int) -> Stream | None:
        events = self.singles.ends[members] - self.singles.firsts[members]
        rarest = members[events.argmin()]
        anchors = self.singles.windows[self.singles.firsts[rarest] : self.singles.ends[rarest]]
        places = np.full(self.stream.operations, -1, np.int32)
        places[members] = np.arange(len(members))
        excerpt, seen = (
            Excerpt(*np.empty((3, 2 * events.sum()), np.int32)),
            np.full(len(members), -1, np.int32),
        )
        count = _copy_tight_parts(self.stream, anchors, places, slack, seen, excerpt)
        if not count:
            return None
        offsets = np.flatnonzero(np.diff(excerpt.sessions[:count], prepend=-1, append=-1))
        return Stream.of(excerpt.places[:count], offsets, len(members), excerpt.outliers[:count])


@kernel
def _copy_tight_parts(
    stream: Stream, anchors: Ints, places: Ints, slack: int, seen: Ints, excerpt: Excerpt
) -> int:
    """A stretch within the slack holds an anchor, and at most `slack` outliers on each side of it.

    Parts that lack a member are dropped. An event is in two parts at most.
    """
    count = anchor = 0
    while anchor < len(anchors):
        session, part, first = anchors[anchor, SESSION], anchor, count
        start, outliers = anchors[anchor, START], 0
        while start > stream.offsets[session] and outliers <= slack:
            start -= 1
            outliers += places[stream.events[start]] < 0

        # Parts of one session are set too far apart for a stretch to join them.
        same_session = count > 0 and excerpt.sessions[count - 1] == session
        outliers = excerpt.outliers[count - 1] + slack + 1 if same_session else 0
        most_outliers, distinct = outliers + slack + 1, 0
        for position in range(start, stream.offsets[session + 1]):
            place = places[stream.events[position]]
            if place < 0:
                outliers += 1
                if outliers > most_outliers:
                    break
                continue
            if anchor < len(anchors) and position == anchors[anchor, START]:
                anchor, most_outliers = anchor + 1, outliers + slack
            distinct += seen[place] != part
            seen[place] = part
            excerpt.sessions[count], excerpt.places[count], excerpt.outliers[count] = session, place, outliers
            count += 1
        if distinct < len(seen):
            count = first
    return count
