"""Kernels that measure a pattern's best stretch in whole sessions, for the methods other than cohesion."""

import numpy as np

from taskmine.mining.compiled import Ints, Longs, kernel, prefetch_ahead
from taskmine.mining.index import LogIndex

ABSENT = 2**30  # Stands for a length or a count in a session that does not hold the pattern.


def extra_events_of_set(index: LogIndex, members: Ints, sessions: Ints) -> Ints:
    """Per session, by how much the shortest stretch that holds every member is longer than the set."""
    extra, inside = np.empty_like(sessions), np.empty(len(members) + 1, np.int32)
    _shortest_of_set(index.events, index.offsets, _steps(index, members), sessions, inside, extra)
    return extra


def extra_events_in_order(index: LogIndex, members: Ints, sessions: Ints, *, free_members: bool) -> Ints:
    """Per session, the fewest extra events in a stretch that holds the members in order, or `ABSENT`.

    With `free_members`, a member that is repeated or out of turn is not counted, which leaves the outliers.
    """
    extra, began = np.empty_like(sessions), np.empty(len(members) + 1, np.int32)
    steps = _steps(index, members)
    _best_in_order(index.events, index.offsets, steps, sessions, int(not free_members), began, extra)
    return extra if free_members else np.where(extra < ABSENT, extra - (len(members) - 1), extra)


def _steps(index: LogIndex, members: Ints) -> Ints:
    """Each operation's place in the pattern, counted from 1. Zero for the rest."""
    steps = np.zeros(len(index.supports), np.int32)
    steps[members] = np.arange(1, len(members) + 1)
    return steps


@kernel
def _shortest_of_set(
    events: Ints, offsets: Longs, steps: Ints, sessions: Ints, inside: Ints, extra: Ints
) -> None:
    size = len(inside) - 1
    for place in range(len(sessions)):
        prefetch_ahead(events, offsets, sessions, place)
        for step in range(size + 1):
            inside[step] = 0
        start, missing, shortest = offsets[sessions[place]], size, ABSENT + size
        for position in range(start, offsets[sessions[place] + 1]):
            step = steps[events[position]]
            if step == 0:
                continue
            missing -= inside[step] == 0
            inside[step] += 1
            while missing == 0:
                shortest = min(shortest, position + 1 - start)
                leaving = steps[events[start]]
                inside[leaving] -= 1
                missing += leaving > 0 and inside[leaving] == 0
                start += 1
        extra[place] = shortest - size


@kernel
def _best_in_order(
    events: Ints, offsets: Longs, steps: Ints, sessions: Ints, member_cost: int, began: Ints, best: Ints
) -> None:
    """`began[n]` is the cost so far at the latest start of a stretch that holds the first n steps."""
    size = len(began) - 1
    for place in range(len(sessions)):
        prefetch_ahead(events, offsets, sessions, place)
        for step in range(size + 1):
            began[step] = -ABSENT
        cost, least = 0, ABSENT
        for position in range(offsets[sessions[place]], offsets[sessions[place] + 1]):
            step = steps[events[position]]
            cost += member_cost if step else 1
            # For an event that is no step these change nothing that is read, which is quicker than a branch.
            began[0] = cost
            began[step] = began[max(step - 1, 0)]
            least = min(least, cost - began[size])
        best[place] = least
