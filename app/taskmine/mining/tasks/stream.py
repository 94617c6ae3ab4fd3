"""A log as the task list reads it: one array, with background left out and immediate repeats collapsed."""

from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from taskmine.log import Log, offsets_of
from taskmine.mining.compiled import Ints, Longs, kernel

Floats: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]
Records: TypeAlias = NDArray[np.void]

END = -1  # Follows each session.
BLOCK = 1_000  # A longer session is sampled in blocks of this many events.


class Runs(NamedTuple):
    """A stream, and where in the events each of its runs of one operation lies."""

    stream: Ints
    start: Ints
    stop: Ints
    events: Ints  # Fewer than `stop - start` if background came between.


def runs_of(events: Ints, offsets: Longs, background: Mask) -> Runs:
    events = np.array(events, np.int32)  # A stored log is read-only, which numba would compile for anew.
    room = Runs(*np.zeros((4, len(events) + len(offsets)), np.int32))
    length = _collapse(events, offsets - offsets[0], background, room)
    return Runs(*(column[:length] for column in room))


def sample_of(log: Log, size: int) -> tuple[Ints, Longs]:
    """The events and offsets of about `size` events, in whole sessions. A small log is its own sample."""
    if len(log.events) <= size:
        return log.events, log.offsets
    long = np.flatnonzero(log.lengths > BLOCK)
    cuts = [np.arange(log.offsets[session] + BLOCK, log.offsets[session + 1], BLOCK) for session in long]
    bounds = np.sort(np.concatenate([log.offsets, *cuts]))
    order = np.random.default_rng(0).permutation(len(bounds) - 1)
    chosen = np.sort(order[: np.searchsorted(np.cumsum(np.diff(bounds)[order]), size) + 1])
    positions, offsets = positions_in(bounds[chosen], bounds[chosen + 1])
    return log.events[positions], offsets


def positions_in(starts: NDArray[np.integer], stops: NDArray[np.integer]) -> tuple[Longs, Longs]:
    """Every position of the given stretches, and the offset at which each stretch's positions begin."""
    offsets = offsets_of(stops - starts)
    return np.repeat(starts - offsets[:-1], stops - starts) + np.arange(offsets[-1]), offsets


def pieces_of(bounds: NDArray[np.integer], size: int) -> list[tuple[int, int]]:
    """Pairs of indexes into ascending `bounds` that lie about `size` apart, and cover them all."""
    cuts = np.searchsorted(bounds, np.arange(0, bounds[-1], max(size, 1)))
    return list(pairwise(np.unique(np.append(cuts, len(bounds) - 1)).tolist()))


def counts_in(stream: Ints, kinds: int) -> Floats:
    return np.bincount(stream - END, minlength=kinds + 1)[1:].astype(np.float64)


@kernel
def _collapse(events: Ints, offsets: Longs, background: Mask, runs: Runs) -> int:
    run = -1
    for session in range(len(offsets) - 1):
        previous = END
        for position in range(offsets[session], offsets[session + 1]):
            operation = events[position]
            if background[operation]:
                continue
            if operation != previous:
                run += 1
                runs.stream[run], runs.start[run] = operation, position
                previous = operation
            runs.stop[run] = position + 1
            runs.events[run] += 1
        run += 1
        runs.stream[run] = END
    return run + 1
