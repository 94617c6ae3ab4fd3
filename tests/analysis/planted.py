"""Logs whose tasks and occurrences are known, so that the statistics are tested apart from the miner."""

import numpy as np
import polars as pl

from taskmine.analysis.comparison import compare_each
from taskmine.analysis.sides import split_by
from taskmine.analysis.usage import Usage, positions_in
from taskmine.log import Log, offsets_of
from taskmine.mining.result import Pattern
from taskmine.mining.tasks.model import Occurrences

STEPS = 3
DAY = 86_400_000_000
MONDAY = np.datetime64("2026-01-05", "us").astype(np.int64)


def steps(task):
    return tuple(f"t{task:02}{letter}" for letter in "abc")


def usage_of(counts, users=None, noise=1, days=None, **attributes):
    """Each session is some noise, and then `counts[session, task]` occurrences of each task in turn."""
    counts = np.asarray(counts, dtype=np.int64)
    sessions, tasks = counts.shape
    noise = np.maximum(np.broadcast_to(noise, sessions), counts.sum(axis=1) == 0)
    offsets = offsets_of(noise + STEPS * counts.sum(axis=1))
    task = np.repeat(np.tile(np.arange(tasks), sessions), counts.ravel()).astype(np.int32)
    start = positions_in(offsets[:-1] + noise, offsets[1:])[::STEPS]
    events = np.zeros(offsets[-1], np.int32)
    for step in range(STEPS):
        events[start + step] = 1 + STEPS * task + step
    log = Log(
        operations=("noise", *(name for index in range(tasks) for name in steps(index))),
        events=events,
        offsets=offsets,
        session_ids=pl.Series([f"session-{index}" for index in range(sessions)]),
        users=None if users is None else "user-" + pl.Series(users).cast(pl.String),
        times=None if days is None else np.repeat(MONDAY + np.asarray(days) * DAY, np.diff(offsets)),
        attributes=pl.DataFrame(attributes).cast(pl.String),
    )
    patterns = [Pattern(rank=t + 1, operations=steps(t), score=1, support=1) for t in range(tasks)]
    return Usage(log, patterns, Occurrences(task, start, start + STEPS))


def population(rng, users=120, tasks=12, sessions=6, habit=1.0):
    """Each session's user, and its expected count of each task. Users have habits and differ in activity."""
    user = np.repeat(np.arange(users), rng.geometric(1 / sessions, users))
    taste = rng.gamma(1 / habit, habit, (users, tasks))
    return user, (taste * np.geomspace(0.6, 0.02, tasks))[user]


def compare_by(usage, attribute):
    return compare_each(usage, split_by(usage.log, attribute))
