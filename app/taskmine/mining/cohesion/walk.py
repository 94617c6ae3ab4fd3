"""The depth-first walk that finds the few sets, of one root and size, that are worth scoring.

A session is live for a set if one of its spans holds every member. Only a live session can be within the
slack, and half the supporting sessions must be, so a set with fewer live sessions is left out.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from taskmine.mining.baskets import count_shared, intersect
from taskmine.mining.budget import Budget
from taskmine.mining.cohesion.branch import Branch, count_live_sessions, most_live_sessions
from taskmine.mining.compiled import Flag, Ints, Words, is_raised, kernel, subroutine

BATCH = 512  # Candidates between two looks at the goal.


class Goal(NamedTuple):
    threshold: int
    slack: int  # A set reaches the cutoff only if half its sessions have at most this many outliers.
    most_counted: int  # The median is over a set's best sessions, at most this many,
    margin: float  # and fewer by this many standard deviations.


@subroutine
def sessions_counted(goal: Goal, support: int) -> int:
    """How many sessions the median is over. For the plain ranking, all that support the set."""
    return max(1, min(goal.most_counted, int(support - goal.margin * math.sqrt(support))))


class Path(NamedTuple):
    """The walk's stack. Row d is about the root and the first d partners chosen."""

    held: Words  # The root's sessions that hold them all.
    live: Words  # The root's spans that hold them all.
    choices: Ints  # The partners that could come next.
    untried: Ints  # The choices not yet tried, as a start and a stop. The one before them is on the path.

    @classmethod
    def for_branch(cls, branch: Branch, size: int) -> "Path":
        (partners, session_words), span_words = branch.held.shape, len(branch.session_ends)
        held, live = np.empty((size, session_words), np.uint64), np.empty((size, span_words), np.uint64)
        held[0] = live[0] = 2**64 - 1
        choices, untried = np.empty((size, partners), np.int32), np.zeros((size, 2), np.int32)
        choices[0], untried[0, 1] = np.arange(partners), partners
        return cls(held, live, choices, untried)


def candidates(
    branch: Branch, size: int, present_goal: Callable[[], Goal], budget: Budget
) -> Iterator[tuple[Goal, Ints]]:
    """Batches of candidates, as rows of partners. Each batch must be used before the next is asked for."""
    path, depth, found = Path.for_branch(branch, size), 0, np.empty((BATCH, size - 1), np.int32)
    while depth >= 0:
        goal = present_goal()
        count, depth = walk(branch, goal, path, depth, found, budget.stop)
        if count:
            yield goal, found[:count]


@kernel
def walk(branch: Branch, goal: Goal, path: Path, depth: int, found: Ints, stop: Flag) -> tuple[int, int]:
    """Walk on from that depth, and write each candidate's partners to a row of `found`.

    Gives their number, and the depth to go on from if `found` is full, or else -1.
    """
    count, partners_wanted = 0, len(path.held) - 1
    is_new = path.untried[0, 0] == 0  # Whether the choices at this depth have yet to be narrowed.
    while depth >= 0 and count < len(found):
        if is_raised(stop):
            return count, -1
        if is_new:
            _narrow_choices(branch, goal, path, depth)
        place, missing = path.untried[depth, 0], partners_wanted - depth
        is_new = False
        if path.untried[depth, 1] - place < missing:
            depth -= 1
            continue
        path.untried[depth, 0] += 1
        if missing == 1:
            for step in range(partners_wanted):
                found[count, step] = path.choices[step, path.untried[step, 0] - 1]
            count += 1
        else:
            intersect(path.held[depth], branch.held[path.choices[depth, place]], path.held[depth + 1])
            intersect(path.live[depth], branch.near[path.choices[depth, place]], path.live[depth + 1])
            depth, is_new = depth + 1, True
    return count, depth


@subroutine
def _narrow_choices(branch: Branch, goal: Goal, path: Path, depth: int) -> None:
    """Keep, of the choices left one step up, those that can still lead to a candidate."""
    above, missing = max(depth - 1, 0), len(path.held) - 1 - depth
    first, stop = path.untried[above, 0], path.untried[above, 1]
    held, live = path.held[depth], path.live[depth]
    path.untried[depth, 0] = path.untried[depth, 1] = 0

    # A session that holds all the choices supports whatever is chosen from them.
    hold_all = path.held[-1]  # The last row is spare, since the walk never steps onto a whole set.
    intersect(held, held, hold_all)
    for place in range(first, stop):
        holders = branch.held[path.choices[above, place]]
        for word in range(len(hold_all)):  # `intersect` is not vectorised when it writes over its input.
            hold_all[word] &= holders[word]
    least_support = max(count_shared(hold_all, hold_all), goal.threshold)
    if 2 * most_live_sessions(live, live, branch.session_ends) < sessions_counted(goal, least_support):
        return

    for place in range(first, stop):
        if path.untried[depth, 1] + stop - place < missing:
            return
        partner = path.choices[above, place]
        support = count_shared(held, branch.held[partner])
        if support < goal.threshold:
            continue
        # More members can lower the support, so only a whole set needs half of its own.
        needed = sessions_counted(goal, support if missing == 1 else least_support)
        near = branch.near[partner]
        if 2 * most_live_sessions(live, near, branch.session_ends) < needed:
            continue
        if missing > 1 or 2 * count_live_sessions(live, near, branch.session_ends) >= needed:
            path.choices[depth, path.untried[depth, 1]] = partner
            path.untried[depth, 1] += 1
