"""The evidence for the methods other than cohesion, each by its entry in the table of methods."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from taskmine.log import among
from taskmine.mining import membership
from taskmine.mining.evidence import Support, Windows
from taskmine.mining.methods import FEWEST_OUTLIERS, UNBROKEN, Method

if TYPE_CHECKING:
    from taskmine.mining.index import LogIndex

LONGER_THAN_ANY_SESSION = 2**29


@dataclass(frozen=True)
class Stretches:
    method: Method
    min_ratio: float | None = None

    def supporting(self, index: LogIndex, members: NDArray[np.int32]) -> Support:
        from taskmine.mining import spans

        if self.method.window is UNBROKEN:
            starts = _unbroken_starts(index.events, members)
            holders = np.searchsorted(index.offsets, starts, "right") - 1
            within_session = starts + len(members) <= index.offsets[holders + 1]
            sessions = np.flatnonzero(np.bincount(holders[within_session])).astype(np.int32)
            return Support(sessions, np.zeros_like(sessions))
        sessions = index.sessions_holding(members)
        if self.method.ordered:
            free_members = self.method.window is FEWEST_OUTLIERS
            extra = spans.extra_events_in_order(index, members, sessions, free_members=free_members)
        else:
            extra = spans.extra_events_of_set(index, members, sessions)
        min_ratio = self.min_ratio if self.method.scored_by == "ratio" else None
        held = extra <= longest_allowed(len(members), min_ratio) - len(members)
        return Support(sessions[held], extra[held])

    def windows(self, events: NDArray[np.integer], members: NDArray[np.int32]) -> Windows:
        if self.method.window is UNBROKEN:
            return 0, [(start, start + len(members)) for start in _unbroken_starts(events, members).tolist()]
        tight = _ordered_stretches if self.method.ordered else membership.tight_stretches
        positions, firsts, lasts = tight(events, members)
        if not len(firsts):
            return 0, []
        if self.method.window is FEWEST_OUTLIERS:
            return membership.widest_with_fewest_outliers(positions, firsts, lasts)
        starts, stops = positions[firsts], positions[lasts] + 1
        length = int((stops - starts).min())
        return length - len(members), [
            (start, start + length) for start in starts[stops - starts == length].tolist()
        ]

    def score(self, size: int, histogram: NDArray[np.integer]) -> float:
        sessions = int(histogram.sum())
        if self.method.scored_by == "support":
            return float(sessions)
        if self.method.scored_by == "ratio":
            return size * sessions / int(histogram @ (size + np.arange(len(histogram))))
        return membership.score(size, histogram)


def longest_allowed(size: int, min_ratio: float | None) -> int:
    """The longest window whose own ratio reaches `min_ratio`, in exact arithmetic.

    >>> longest_allowed(3, 0.6), longest_allowed(3, 1)
    (5, 3)
    """
    if not min_ratio or size / min_ratio > LONGER_THAN_ANY_SESSION:
        return LONGER_THAN_ANY_SESSION
    return math.floor(size / Fraction(min_ratio).limit_denominator(10**9))


def highest_mean(size: int, cutoff: float) -> float:
    """The mean window length that just reaches the cut-off, with room for rounding so that no tie is lost."""
    return min(size / cutoff * (1 + 1e-9), LONGER_THAN_ANY_SESSION) if cutoff > 0 else LONGER_THAN_ANY_SESSION


def _ordered_stretches(
    events: NDArray[np.integer], members: NDArray[np.int32]
) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.intp]]:
    """As `tight_stretches`, from each event of the first member through the others in order."""
    positions = np.flatnonzero(among(events, members.tolist()))
    member_events = events[positions]
    firsts = lasts = np.flatnonzero(member_events == members[0])
    for member in members[1:]:
        places = np.flatnonzero(member_events == member)
        following = np.searchsorted(places, lasts, "right")
        firsts, lasts = firsts[following < len(places)], places[following[following < len(places)]]
    return positions, firsts, lasts


def _unbroken_starts(events: NDArray[np.integer], members: NDArray[np.int32]) -> NDArray[np.intp]:
    starts = np.flatnonzero(events[: max(0, len(events) - len(members) + 1)] == members[0])
    for step, member in enumerate(members[1:], 1):
        starts = starts[events[starts + step] == member]
    return starts
