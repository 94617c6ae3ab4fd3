"""A seeded sample of whole sessions, which does not depend on how the log is partitioned."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from taskmine.errors import LimitError
from taskmine.log import Log, offsets_of
from taskmine.spark import options
from taskmine.spark.census import Census
from taskmine.spark.cutting import Partition
from taskmine.spark.shuffling import hashes_of

if TYPE_CHECKING:
    from pyspark import RDD


def draw(partitions: RDD[Partition], census: Census, sampling: options.Sampling) -> Log:
    """The sessions whose ids have the lowest hashes."""
    size, seed = sample_size(census, sampling), sampling.seed
    # So far above the expected cut that too few fall under it less than once in a billion draws.
    share = (size + 7 * math.sqrt(size) + 30) / census.sessions

    def tickets(log: Log) -> np.ndarray:
        return (hashes_of(log.session_ids, seed + 2) / 2.0**64).to_numpy()  # Streams take seeds 0 and 1.

    def likely(partition: Partition) -> list[Partition]:
        is_likely = tickets(partition.log) <= share
        if not is_likely.any():
            return []
        return [Partition(partition.log.select_sessions(is_likely), partition.places[is_likely])]

    log = joined(partitions.flatMap(likely).collect(), census)
    is_drawn = np.zeros(len(log), np.bool_)
    is_drawn[np.argsort(tickets(log), kind="stable")[:size]] = True
    return log.select_sessions(is_drawn)


def sample_size(census: Census, sampling: options.Sampling) -> int:
    mean_length = census.events / census.sessions
    usual = min(options.USUAL_SESSIONS, math.ceil(options.USUAL_EVENTS / mean_length))
    size = min(int(sampling.sample_sessions or usual), census.sessions)
    if size * mean_length > options.MOST_EVENTS:
        raise LimitError(
            f"A sample of {size:,} sessions would pass the limit of {options.MOST_EVENTS:,} events. "
            "Lower --sample-sessions or, if the sessions are too long, cut them with --user and --gap."
        )
    return size


def joined(partitions: Sequence[Partition], census: Census) -> Log:
    """One log, with its sessions in the order that a single machine gives them."""
    logs = [partition.log for partition in partitions]
    operations = sorted({name for log in logs for name in log.operations})
    code_of = {name: code for code, name in enumerate(operations)}
    events = [np.array([code_of[name] for name in log.operations], np.int32)[log.events] for log in logs]
    order = np.argsort(np.concatenate([partition.places for partition in partitions]), kind="stable")
    lengths = np.concatenate([log.lengths for log in logs])
    offsets = offsets_of(lengths[order])
    rows = np.repeat(offsets_of(lengths)[order] - offsets[:-1], lengths[order]) + np.arange(offsets[-1])
    facts = [census.with_all_columns(log) for log in logs]
    times = [log.times for log in logs if log.times is not None]
    return Log(
        operations=tuple(operations),
        events=np.concatenate(events)[rows],
        offsets=offsets,
        session_ids=pl.concat([log.session_ids for log in logs])[order],
        users=pl.concat([log.users for log in facts if log.users is not None])[order]
        if census.has_users
        else None,
        times=np.concatenate(times)[rows] if len(times) == len(logs) else None,
        attributes=pl.concat([log.attributes for log in facts])[order]
        if census.attributes
        else pl.DataFrame(),
    )
