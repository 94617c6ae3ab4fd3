"""The depth-first walk over one root's sets of one size."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from taskmine.mining.baskets import count_shared, intersect
from taskmine.mining.cohesion.branch import Branch, count_live_sessions
from taskmine.mining.cohesion.median import Candidate, median_outliers
from taskmine.mining.compiled import Flag, Ints, Words, is_raised, kernel, subroutine
from taskmine.mining.index import LogIndex
from taskmine.mining.outliers import Scratch


class Goal(NamedTuple):
    threshold: int
    min_score: float
    slack: int  # A set reaches the score only if half its sessions have at most this many outliers.


class Path(NamedTuple):
    """The walk's stack. Row d is about the root and the first d partners chosen."""

    members: Ints
    held: Words  # The root's sessions that hold them all.
    live: Words  # The root's spans that hold them all.
    choices: Ints  # The partners that could come next.
    counts: Ints  # How many choices there are.
    tried: Ints
    depth: Ints  # One number, kept here so that the walk can pause. -1 at the end.

    @classmethod
    def at_root(cls, branch: Branch, size: int) -> "Path":
        members, counts, tried, depth = np.zeros((4, size), np.int32)
        members[0] = branch.root
        held, live = (np.empty((size, rows.shape[1]), np.uint64) for rows in (branch.held, branch.near))
        held[0] = live[0] = ~np.uint64(0)
        choices = np.empty((size, len(branch.partners)), np.int32)
        choices[0], counts[0] = np.arange(len(branch.partners)), len(branch.partners)
        return cls(members, held, live, choices, counts, tried, depth)


class Found(NamedTuple):
    members: Ints
    scores: NDArray[np.float64]
    supports: Ints


@kernel
def walk(
    index: LogIndex,
    branch: Branch,
    goal: Goal,
    path: Path,
    histogram: Ints,
    scratch: Scratch,
    found: Found,
    stop: Flag,
) -> int:
    """Walk on until the end, or until `found` is full. Gives the number found."""
    size, depth, count = len(path.members), np.int64(path.depth[0]), 0
    if path.tried[0] == 0:
        _narrow_choices(branch, goal, path, depth, depth)
    while depth >= 0 and count < len(found.scores) and not is_raised(stop):
        missing = size - 1 - depth
        if path.counts[depth] - path.tried[depth] < missing:
            depth -= 1
            continue
        partner = path.choices[depth, path.tried[depth]]
        path.tried[depth] += 1
        path.members[depth + 1] = branch.partners[partner]
        intersect(path.held[depth], branch.held[partner], path.held[depth + 1])
        intersect(path.live[depth], branch.near[partner], path.live[depth + 1])
        if missing > 1:
            _narrow_choices(branch, goal, path, depth, depth + 1)
            depth += 1
            continue

        held, live = path.held[depth + 1], path.live[depth + 1]
        support = count_shared(held, held)
        candidate = Candidate(
            path.members, held, support, live, count_live_sessions(live, live, branch.session_ends)
        )
        for member in path.members:
            scratch.is_member[member] = 1
        score = size - median_outliers(index, branch, candidate, goal.slack, histogram, scratch)
        for member in path.members:
            scratch.is_member[member] = 0
        histogram[-1] += 1
        if score >= goal.min_score:
            for place in range(size):
                found.members[count, place] = path.members[place]
            found.scores[count], found.supports[count] = score, support
            count += 1
    path.depth[0] = depth
    return count


@subroutine
def _narrow_choices(branch: Branch, goal: Goal, path: Path, source: int, depth: int) -> None:
    """Keep, of the choices not yet tried at `source`, those that can still lead to the goal from `depth`."""
    missing, kept = len(path.members) - 1 - depth, 0
    for place in range(path.tried[source], path.counts[source]):
        if kept + path.counts[source] - place < missing:
            break
        partner = path.choices[source, place]
        support = count_shared(path.held[depth], branch.held[partner])
        # More members can lower the support as far as the threshold, so only a full set needs half its own.
        needed = support if missing == 1 else goal.threshold
        if (
            support >= goal.threshold
            and 2 * count_live_sessions(path.live[depth], branch.near[partner], branch.session_ends) >= needed
        ):
            path.choices[depth, kept] = partner
            kept += 1
    path.counts[depth], path.tried[depth] = kept, 0
