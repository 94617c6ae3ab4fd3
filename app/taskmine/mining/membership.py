"""Membership cohesion's evidence. Drawing windows loads no kernel, so that a page need not wait for numba."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from taskmine.log import among
from taskmine.mining.evidence import Support, Windows

if TYPE_CHECKING:
    from taskmine.mining.index import LogIndex


def supporting(index: LogIndex, members: NDArray[np.int32]) -> Support:
    from taskmine.mining.outliers import outliers_in

    members = np.unique(members)
    sessions = index.sessions_holding(members)
    return Support(sessions, outliers_in(index, members, sessions))


def windows(events: NDArray[np.integer], members: NDArray[np.int32]) -> Windows:
    """The longest stretches with the fewest outliers (the paper's Definition 9)."""
    positions, firsts, lasts = tight_stretches(events, members)
    if not len(firsts):
        return 0, []
    return widest_with_fewest_outliers(positions, firsts, lasts)


def widest_with_fewest_outliers(
    positions: NDArray[np.intp], firsts: NDArray[np.intp], lasts: NDArray[np.intp]
) -> Windows:
    """Of the stretches between these member events, those with the fewest outliers, widened for free."""
    before = positions - np.arange(len(positions))  # The outliers before each member event.
    outliers = before[lasts] - before[firsts]
    fewest = outliers == outliers.min()
    # Member events with as many outliers before them are adjacent, so they join the window for free.
    starts = positions[np.searchsorted(before, before[firsts[fewest]], "left")]
    stops = positions[np.searchsorted(before, before[lasts[fewest]], "right") - 1] + 1
    longest = stops - starts == (stops - starts).max()
    slices = zip(starts[longest].tolist(), stops[longest].tolist(), strict=True)
    return int(outliers.min()), list(dict.fromkeys(slices))


def score(size: int, histogram: NDArray[np.integer]) -> float:
    """The size less the median of the outliers."""
    at_most = np.cumsum(histogram)
    middle_two = np.searchsorted(at_most, [(at_most[-1] + 1) // 2, at_most[-1] // 2 + 1])
    return size - float(middle_two.mean())


def tight_stretches(
    events: NDArray[np.integer], members: NDArray[np.int32]
) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.intp]]:
    """From each member event, the shortest stretch that holds every member.

    Gives the member events' positions and, as indexes into those, each stretch's first and last.
    """
    positions = np.flatnonzero(among(events, members.tolist()))
    order = np.argsort(events[positions], kind="stable")
    repeats = np.diff(events[positions[order]], prepend=-1) == 0
    first_sights = order[~repeats]
    if len(first_sights) < len(set(members.tolist())):
        return positions, positions[:0], positions[:0]
    following = np.full(len(positions), len(positions))
    following[order[:-1][repeats[1:]]] = order[repeats]
    # A stretch that starts after a member event must reach that member's next one.
    lasts = np.maximum.accumulate(np.append(first_sights.max(), following[:-1]))
    firsts = np.flatnonzero(lasts < len(positions))
    return positions, firsts, lasts[firsts]
