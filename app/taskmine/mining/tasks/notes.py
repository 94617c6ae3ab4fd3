"""Sentences that go with a task list. Each function gives None when it has nothing to say."""

from collections.abc import Sequence

import numpy as np

from taskmine.log import Log
from taskmine.mining.compiled import Ints
from taskmine.mining.options import MiningOptions
from taskmine.mining.tasks.forms import FEWEST_OCCURRENCES
from taskmine.mining.tasks.model import Task
from taskmine.mining.tasks.stream import END

FEW_EVENTS = 200


def on_budget(options: MiningOptions) -> str:
    return (
        f"The search stopped at its budget of {options.budget:g} s, so tasks may be missing or in pieces. "
        "Raise --budget to let it finish."
    )


def on_emptiness(log: Log, stream: Ints, unwanted: int) -> str:
    if unwanted:
        return f"The limits on size, support or score leave out every task ({unwanted:,} found). Loosen them."
    if not np.any((stream[1:] != END) & (stream[:-1] != END)):
        return (
            "No session holds two different operations, so there can be no task. "
            "Check the session column, or raise --gap."
        )
    if len(log.events) < FEW_EVENTS:
        return (
            f"The log is too small to tell a task from chance: it has {len(log.events):,} events, and a task "
            f"must occur at least {FEWEST_OCCURRENCES} times. The cohesion ranking needs no such evidence."
        )
    return (
        "No group of operations comes together more often than it would by chance. "
        "Check that the events are in the order in which they happened."
    )


def on_tentative(tasks: Sequence[Task]) -> str | None:
    if tasks and 2 * sum(task.tentative for task in tasks) >= len(tasks):
        return "The log is small. Entries marked tentative occur too seldom to rule out chance."
    return None


def on_unknown_keep(log: Log, options: MiningOptions) -> str | None:
    unknown = [name for name in options.keep if name not in log.code_of]
    return f"--keep names {unknown[0]!r:.80}, which is not an operation in this log." if unknown else None
