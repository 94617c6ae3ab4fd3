"""An operation that decides a session's side must not count as its own explanation."""

import re
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from taskmine.analysis import sessions
from taskmine.analysis.length import Sizes
from taskmine.analysis.usage import Usage, positions_in
from taskmine.log import Log
from taskmine.mining.tasks.model import Occurrences

Mask = NDArray[np.bool_]

SESSIONS_PEEKED_AT = 50
FEWEST_SESSIONS = 10  # On a smaller side, an operation could mark it by luck.


def marker(log: Log, in_a: Mask, in_b: Mask, wording: str) -> tuple[str, ...]:
    """The operation, if any, that an attribute such as `published` was derived from.

    It is in every session of one side and in none of the other. If several are, they are a finding,
    unless the segments' `wording` names one.
    """
    if min(in_a.sum(), in_b.sum()) < FEWEST_SESSIONS:
        return ()
    markers = [*_markers(log, in_a, in_b), *_markers(log, in_b, in_a)]
    if len(markers) > 1:
        words = {name: re.findall(r"[^\W\d_]{4,}", name.casefold()) for name in markers}
        return tuple(name for name in markers if words[name] and words[name][-1] in wording.casefold())[:1]
    return tuple(markers)


def _markers(log: Log, here: Mask, there: Mask) -> list[str]:
    """The operations in every session here and in none there."""
    candidates = np.ones(len(log.operations), dtype=np.bool_)
    # A few sessions rule out nearly every operation, so the whole log is seldom read.
    for side, wanted in ((here, True), (there, False)):
        for session in np.flatnonzero(side)[:SESSIONS_PEEKED_AT]:
            events = log.events[log.offsets[session] : log.offsets[session + 1]]
            candidates &= (np.bincount(events, minlength=len(candidates)) > 0) == wanted
    if not candidates.any():
        return []
    places = np.flatnonzero(candidates[log.events])
    owner = np.searchsorted(log.offsets, places, side="right") - 1
    owner, code = np.divmod(np.unique(owner * len(candidates) + log.events[places]), len(candidates))
    in_here, in_there = (np.bincount(code, side[owner]) for side in (here, there))
    return [log.operations[each] for each in np.flatnonzero((in_here == here.sum()) & (in_there == 0))]


def defined_tasks(usage: Usage, defining: tuple[str, ...]) -> Mask:
    """Mark the tasks that have such an operation among their usual steps."""
    return np.array([not set(task.operations).isdisjoint(defining) for task in usage.tasks], np.bool_)


def on_their_own(usage: Usage, defining: tuple[str, ...]) -> Usage:
    """Leave out the other tasks' occurrences in which such an operation stands in for a usual step."""
    if not defining:
        return usage
    log, (task, start, stop) = usage.log, usage.occurrences
    places = np.flatnonzero(sessions.marked_events(log, defining))
    holds_one = np.searchsorted(places, stop) > np.searchsorted(places, start)
    doubtful = np.flatnonzero(holds_one & ~defined_tasks(usage, defining)[task])

    width = len(log.operations)
    steps = [
        index * width + log.code_of[name]
        for index, each in enumerate(usage.tasks)
        for name in each.operations
    ]
    owner = np.repeat(doubtful, (stop - start)[doubtful])
    events = log.events[positions_in(start[doubtful], stop[doubtful])]
    is_step = np.isin(task[owner].astype(np.int64) * width + events, steps)
    held = np.bincount(np.unique((owner * width + events)[is_step]) // width, minlength=len(task))
    needed = np.array([len(each.operations) for each in usage.tasks], np.int64)
    partial = doubtful[held[doubtful] < needed[task[doubtful]]]
    if not len(partial):
        return usage
    kept = np.delete(np.arange(len(task)), partial)
    return replace(usage, occurrences=Occurrences(task[kept], start[kept], stop[kept]))


def sizes_without(usage: Usage, defining: tuple[str, ...]) -> Sizes:
    """The events that put a session on its side do not count towards its length."""
    log, (task, start, stop) = usage.log, usage.occurrences
    tasks = len(usage.tasks)
    parts = (piece.occurrences for _, piece in usage.pieces())
    events = sum(np.bincount(each.task, each.stop - each.start, tasks) for each in parts)
    of_task = events / np.maximum(usage.counts.sum(axis=0), 1)
    if not defining:
        return Sizes(log.lengths, of_task)
    left_out = sessions.marked_events(log, defining)
    chosen = defined_tasks(usage, defining)[task]
    left_out[positions_in(start[chosen], stop[chosen])] = True
    return Sizes(log.lengths - np.diff(np.searchsorted(np.flatnonzero(left_out), log.offsets)), of_task)
