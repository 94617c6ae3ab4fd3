"""Sentences that go with a task list. Each function gives None when it has nothing to say."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from taskmine.log import Log
from taskmine.mining.compiled import Ints, Longs
from taskmine.mining.options import MiningOptions
from taskmine.mining.tasks.forms import FEWEST_OCCURRENCES
from taskmine.mining.tasks.model import Task
from taskmine.mining.tasks.stream import END

FEW_EVENTS = 200
FEWEST_PAIRS = 100  # Fewer could all ascend because they are one routine.
SORTED = 0.99
LARGE_FAMILY = 20  # Names that differ only in their numbers.
ID = r"\b(?:[0-9a-fA-F-]*\d[0-9a-fA-F-]{7,}|\d+)\b"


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


def on_sorted_sessions(log: Log, events: Ints, offsets: Longs) -> str | None:
    inner = np.diff(events) != 0
    inner[offsets[1:-1] - 1] = False
    if np.count_nonzero(inner) < FEWEST_PAIRS:
        return None
    numbers = pl.Series(log.operations).cast(pl.Float64, strict=False)
    keys = events if numbers.has_nulls() else numbers.to_numpy()[events]
    rising = np.mean(np.diff(keys)[inner] > 0)
    # A few routines can happen to be alphabetical. A sorted log has many different neighbours.
    pairs = np.unique((events[:-1].astype(np.int64) << 32 | events[1:])[inner])
    if max(rising, 1 - rising) < SORTED or len(pairs) < 1.5 * len(np.unique(events)):
        return None
    return (
        "Each session's operations are sorted by name or number, so the log holds no real order. "
        "Entries show what sorts side by side, not what people do together. Itemsets suit such a log."
    )


def on_ids(log: Log) -> str | None:
    names = pl.DataFrame({"name": log.operations}).with_columns(
        family=pl.col("name").str.replace_all(ID, "*")
    )
    families = names.filter(pl.col("family") != "*").group_by("family").agg(pl.len(), pl.col("name").first())
    large = families.filter(pl.col("len") >= LARGE_FAMILY).sort("len", "family", descending=True)
    if large["len"].sum() < len(log.operations) / 3:
        return None
    family, count, example = large.row(0)
    return (
        f"{count:,} operation names differ only in a number, such as {example!r:.80}. If that is an id, "
        f"it splits one operation into many and hides tasks: rename {family!r:.80} to one name."
    )


def on_unknown_keep(log: Log, options: MiningOptions) -> str | None:
    unknown = [name for name in options.keep if name not in log.code_of]
    return f"--keep names {unknown[0]!r:.80}, which is not an operation in this log." if unknown else None
