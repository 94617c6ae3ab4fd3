"""Figures over a whole log for entries that were learnt on a sample of it."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from taskmine.mining.compiled import Ints, Longs, kernel
from taskmine.mining.tasks.locating import Surveyor
from taskmine.mining.tasks.model import Occurrences, StoredForm
from taskmine.mining.tasks.stream import Floats


class Tally(NamedTuple):
    """Tallies of logs that share no session and no user add up, field by field."""

    counts: Longs  # Per form, one entry's after another's: occurrences,
    saved: Floats  # and the bits that they save in the parse.
    present: Longs  # Per step, one form's after another's: occurrences that hold it,
    runs: Longs  # its runs in them,
    events: Longs  # and its events.
    sessions: Longs  # Per entry.
    users: Longs
    log_events: int
    log_sessions: int
    known_users: int  # Sessions whose user is known.


def tally_of(
    surveyor: Surveyor,
    entries: Sequence[Sequence[StoredForm]],
    report: Callable[[float], None] = lambda share: None,
) -> tuple[Tally, Occurrences]:
    log, forms = surveyor.log, list(chain.from_iterable(entries))
    found = surveyor.survey(forms, report)
    owners = np.repeat(np.arange(len(entries), dtype=np.int32), np.array(list(map(len, entries)), np.int64))
    occurrences = found.occurrences._replace(task=owners[found.occurrences.task])
    bounds, every = np.searchsorted(occurrences.start, log.offsets), np.arange(len(log))
    sessions = _reach(occurrences.task, bounds, every, every, len(entries))
    users, known = np.zeros_like(sessions), 0
    if log.users is not None and (known := len(log) - log.users.null_count()):
        user_of = log.users.rank("dense").cast(int).fill_null(-1).to_numpy().copy()
        users = _reach(
            occurrences.task, bounds, np.argsort(user_of)[len(log) - known :], user_of, len(entries)
        )
    counts = np.bincount(found.occurrences.task, minlength=len(forms))
    present, runs, events = found.steps
    tally = Tally(
        counts, found.saved, present, runs, events, sessions, users, len(log.events), len(log), known
    )
    return tally, occurrences


def _reach(tasks: Ints, bounds: Longs, sessions: Longs, group_of: Longs, entries: int) -> Longs:
    """Per entry, the groups of sessions in which it occurs. Each group's sessions must be given together."""
    counts = np.zeros(entries, np.int64)
    _count_groups(tasks, bounds, sessions, group_of, np.full(entries, -1), counts)
    return counts


@kernel
def _count_groups(
    tasks: Ints, bounds: Longs, sessions: Longs, group_of: Longs, latest: Longs, counts: Longs
) -> None:
    for session in sessions:
        for occurrence in range(bounds[session], bounds[session + 1]):
            counts[tasks[occurrence]] += latest[tasks[occurrence]] != group_of[session]
            latest[tasks[occurrence]] = group_of[session]
