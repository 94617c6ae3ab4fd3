"""The orders in which enough sessions hold a set's members, with few enough outliers between them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from taskmine.mining.budget import Budget
from taskmine.mining.compiled import Flag, Ints, Longs, is_raised, kernel, prefetch_ahead, subroutine
from taskmine.mining.excerpts import Excerpt
from taskmine.mining.index import LogIndex, Runs

BATCH = 256
SESSION, NEXT, STOP = range(3)  # A stretch, of which the steps from NEXT on are still to be read.


class _Path(NamedTuple):
    """The walk's stack. Row d is about the first d members of an order."""

    stretches: Ints  # Those that hold them in order, and every other member afterwards.
    counts: Longs  # Of those stretches.
    sessions: Ints  # Per member that could come next, the sessions that would be left.
    chosen: Ints  # The member that is being tried next.
    is_used: Ints  # Per member.
    latest: Ints  # Per member, the last session that counted for it.


def tight_orders(
    excerpt: Excerpt, stretches: Ints, size: int, needed: int, budget: Budget
) -> Iterator[tuple[Ints, Ints]]:
    """Batches of orders, as rows of members' places, each with its sessions among these stretches."""
    chosen, is_used, latest = np.zeros((3, size), np.int32)
    rows, sessions = np.empty((size + 1, len(stretches), 3), np.int32), np.empty((size, size), np.int32)
    path = _Path(rows, np.full(size + 1, len(stretches)), sessions, chosen, is_used, latest)
    rows[0], chosen[0], depth = stretches, -1, 0
    while depth >= 0:
        budget.check()
        orders, tight = np.empty((BATCH, size), np.int32), np.empty(BATCH, np.int32)
        count, depth = _walk(excerpt, needed, path, depth, orders, tight, budget.stop)
        if count:
            yield orders[:count], tight[:count]


def supports_in_order(index: LogIndex, orders: Ints, sessions: Ints, most: Ints) -> Longs:
    """Each order's support among the sessions. Counting stops once it is past that order's `most`."""
    supports = np.zeros(len(orders), np.int64)
    _count_each_order(index.runs, orders, sessions, most, supports)
    return supports


@kernel
def _walk(
    excerpt: Excerpt, needed: int, path: _Path, depth: int, orders: Ints, tight: Ints, stop: Flag
) -> tuple[int, int]:
    """Walk on from that depth. Gives the number of orders found, and the depth to go on from, or -1."""
    count, size = 0, len(path.chosen)
    while depth >= 0 and count < len(orders) and not is_raised(stop):
        member = path.chosen[depth]
        if member < 0:
            _count_sessions(excerpt, path, depth)
        else:
            path.is_used[member] = 0
        member += 1
        while member < size and path.sessions[depth, member] < needed:
            member += 1
        path.chosen[depth] = member
        if member == size:
            depth -= 1
        elif depth + 1 == size:
            for step in range(size):
                orders[count, step] = path.chosen[step]
            tight[count] = path.sessions[depth, member]
            count += 1
        else:
            _advance(excerpt, path, depth, member)
            depth += 1
            path.is_used[member], path.chosen[depth] = 1, -1
    return count, depth


@subroutine
def _is_last_chance(excerpt: Excerpt, path: _Path, step: int | np.uint32, stop: int) -> bool:
    """Whether no order can pass this step by: it is the stretch's last of a member still to come."""
    return bool((path.is_used[excerpt.places[step]] == 0) & (excerpt.following[step] >= stop))


@subroutine
def _count_sessions(excerpt: Excerpt, path: _Path, depth: int) -> None:
    for member in range(len(path.chosen)):
        path.sessions[depth, member], path.latest[member] = 0, -1
    for row in range(path.counts[depth]):
        session, stop = path.stretches[depth, row, SESSION], path.stretches[depth, row, STOP]
        for step in range(np.uint32(path.stretches[depth, row, NEXT]), np.uint32(stop)):
            member = excerpt.places[step]
            path.sessions[depth, member] += (path.latest[member] != session) & (path.is_used[member] == 0)
            path.latest[member] = session
            if _is_last_chance(excerpt, path, step, stop):
                break


@subroutine
def _advance(excerpt: Excerpt, path: _Path, depth: int, member: int) -> None:
    """Fill the next row with the stretches in which this member can come next."""
    before, after, kept = path.stretches[depth], path.stretches[depth + 1], 0
    for row in range(path.counts[depth]):
        step, stop = np.uint32(before[row, NEXT]), before[row, STOP]
        while excerpt.places[step] != member and not _is_last_chance(excerpt, path, step, stop):
            step = np.uint32(step + 1)
        after[kept, SESSION], after[kept, NEXT], after[kept, STOP] = before[row, SESSION], step + 1, stop
        kept += excerpt.places[step] == member
    path.counts[depth + 1] = kept


@kernel
def _count_each_order(runs: Runs, orders: Ints, sessions: Ints, most: Ints, supports: Longs) -> None:
    for row in range(len(orders)):
        for place, session in enumerate(sessions):
            prefetch_ahead(runs.operations, runs.offsets, sessions, place)
            run, end = np.uint64(runs.offsets[session]), np.uint64(runs.offsets[session + 1])
            for member in orders[row]:
                while run < end and runs.operations[run] != member:
                    run += np.uint64(1)
            supports[row] += run < end
            if supports[row] > most[row]:
                break
