"""The depth-first walk that finds the few sets, of one root and a few sizes, that are worth scoring.

A session is live for a set if one of its spans holds every member. Only a live session can be within the
slack, and half the supporting sessions must be, so a set with fewer live sessions is left out.
"""

import math
from typing import NamedTuple

from taskmine.mining.baskets import ALL_BITS, count_shared, fill, intersect
from taskmine.mining.cohesion.branch import Branch, count_live_sessions, most_live_sessions
from taskmine.mining.compiled import Flag, Ints, Words, inlined, is_raised, subroutine
from taskmine.mining.ranking import PADDING

BATCH = 512  # Candidates between two looks at the goal.
BEGIN, END = -2, -1  # In place of a depth.


class Goal(NamedTuple):
    threshold: int
    smallest: int  # In members. The walk's path tells the largest.
    slack: int  # The outliers that half of a largest set's sessions may have. One less for each member fewer.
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
    is_candidate: Ints  # For each choice, whether the set that it makes is worth scoring.
    live_sessions: Ints  # For each choice that is being weighed, at least as many as it would leave.


@subroutine
def walk(branch: Branch, goal: Goal, path: Path, depth: int, found: Ints, stop: Flag) -> tuple[int, int]:
    """Walk on from that depth, and write each candidate's partners to a padded row of `found`.

    Gives their number, and the depth to go on from if `found` is full, or else `END`.
    """
    count, most_partners = 0, len(path.held) - 1
    is_new = depth == BEGIN  # Whether the choices at this depth have yet to be narrowed.
    if is_new:
        depth = _step_onto_root(path)
    while depth >= 0 and (is_new or count < len(found)):
        if is_raised(stop):
            return count, END
        if is_new:
            _narrow_choices(branch, goal, path, depth)
            is_new = False
            continue
        place, left = path.untried[depth, 0], path.untried[depth, 1] - path.untried[depth, 0]
        if left < _missing(goal, depth):
            depth -= 1
            continue
        path.untried[depth, 0] += 1
        if path.is_candidate[depth, place]:
            for step in range(most_partners):
                found[count, step] = PADDING
            for step in range(depth + 1):
                found[count, step] = path.choices[step, path.untried[step, 0] - 1]
            count += 1
        if left > 1 and depth + 1 < most_partners:
            intersect(path.held[depth], branch.held[path.choices[depth, place]], path.held[depth + 1])
            intersect(path.live[depth], branch.near[path.choices[depth, place]], path.live[depth + 1])
            depth, is_new = depth + 1, True
    return count, depth


@subroutine
def _missing(goal: Goal, depth: int) -> int:
    """How many more choices the next candidate needs."""
    return max(goal.smallest - 1 - depth, 1)


@subroutine
def _step_onto_root(path: Path) -> int:
    fill(path.held[0], ALL_BITS)
    fill(path.live[0], ALL_BITS)
    for partner in range(path.choices.shape[1]):
        path.choices[0, partner] = partner
    path.untried[0, 0], path.untried[0, 1] = 0, path.choices.shape[1]
    return 0


@inlined
def _narrow_choices(branch: Branch, goal: Goal, path: Path, depth: int) -> None:
    """Keep, of the choices left one step up, those that can still lead to a candidate."""
    above, missing = max(depth - 1, 0), _missing(goal, depth)
    first, stop = path.untried[above, 0], path.untried[above, 1]
    held, live, choices = path.held[depth], path.live[depth], path.choices[depth]
    path.untried[depth, 0] = path.untried[depth, 1] = 0

    # Few choices have enough live sessions, so that is asked first.
    kept, needed = 0, sessions_counted(goal, goal.threshold)
    for place in range(first, stop):
        if kept + stop - place < missing:
            return
        choices[kept] = path.choices[above, place]
        path.live_sessions[kept] = most_live_sessions(live, branch.near[choices[kept]], branch.session_ends)
        kept += 2 * path.live_sessions[kept] >= needed
    if kept < missing:
        return

    # A session that holds all the choices supports whatever is chosen from them.
    hold_all = path.held[-1]  # The last row is spare, since the walk never steps onto a largest set.
    intersect(held, held, hold_all)
    for place in range(kept):
        holders = branch.held[choices[place]]
        for word in range(len(hold_all)):  # `intersect` is not vectorised when it writes over its input.
            hold_all[word] &= holders[word]
    least_support = count_shared(hold_all, hold_all)
    needed, is_surely_frequent = sessions_counted(goal, least_support), least_support >= goal.threshold

    for place in range(kept):
        partner = choices[place]
        if 2 * path.live_sessions[place] < needed:
            continue
        is_known = is_surely_frequent and missing > 1
        support = least_support if is_known else count_shared(held, branch.held[partner])
        if support >= goal.threshold:
            # More members can lower the support, so only a whole set needs half of its own.
            counted, slot = sessions_counted(goal, support), path.untried[depth, 1]
            choices[slot] = partner
            path.is_candidate[depth, slot] = (
                missing == 1
                and 2 * path.live_sessions[place] >= counted
                and 2 * count_live_sessions(live, branch.near[partner], branch.session_ends) >= counted
            )
            path.untried[depth, 1] += 1
