"""The task list of the whole log: learnt on the sample, and counted in every partition."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from operator import add

import numpy as np
import polars as pl
from pyspark import StorageLevel

from taskmine.log import Log
from taskmine.mining import MiningOptions
from taskmine.mining.compiled import Longs
from taskmine.mining.tasks import pipeline
from taskmine.mining.tasks.counting import Tally, tally_of
from taskmine.mining.tasks.listing import Lister
from taskmine.mining.tasks.locating import Surveyor
from taskmine.mining.tasks.model import Occurrences, StoredForm, TaskList
from taskmine.progress import Progress
from taskmine.spark.log import SparkLog
from taskmine.spark.shuffling import hashes_of, regrouped


def list_tasks(log: SparkLog, options: MiningOptions, progress: Progress) -> TaskList:
    return pipeline.mine(log.sample, options, progress, partial(_ClusterLister, whole=log))


@dataclass
class _ClusterLister(Lister):
    whole: SparkLog

    def tally(self, entries: Sequence[Sequence[StoredForm]]) -> tuple[Tally, Occurrences]:
        """The whole log's tally, and the sample's occurrences."""
        _, in_sample = super().tally(entries)
        self.progress("Counting occurrences in the whole log", 0.7)
        counted = self.whole.partitions.map(partial(_count, entries=entries, background=self.background))
        counted.persist(StorageLevel.DISK_ONLY)
        try:
            total = counted.keys().treeReduce(lambda one, other: Tally(*map(add, one, other)))
            if total.known_users and entries:
                # A user's sessions may lie in several partitions, so users do not add up until regrouped.
                doers = regrouped(counted.values(), "user", int(total.users.sum()))
                users = doers.map(lambda pairs: np.bincount(pairs.unique()["task"], minlength=len(entries)))
                total = total._replace(users=users.fold(np.zeros(len(entries), np.int64), np.add))
        finally:
            counted.unpersist()
        return total, in_sample

    def histograms(self, sets: Sequence[tuple[str, ...]]) -> list[Longs]:
        self.progress("Measuring cohesion in the whole log", 0.9)
        return list(self.whole.histograms(sets))


def _count(
    log: Log, entries: Sequence[Sequence[StoredForm]], background: Sequence[str]
) -> tuple[Tally, pl.DataFrame]:
    """A partition's tally, and who did which task in it."""
    tally, occurrences = tally_of(Surveyor(log, background), entries)
    if log.users is None:
        return tally, pl.DataFrame(schema={"user": pl.UInt64, "task": pl.Int32})
    sessions = np.searchsorted(log.offsets, occurrences.start, "right") - 1
    doers = pl.DataFrame({"user": hashes_of(log.users).gather(sessions), "task": occurrences.task})
    return tally, doers.filter(log.users.is_not_null()[sessions]).unique()
