"""A stand-in that counts partitions without Java."""

from functools import reduce

import numpy as np
import polars as pl

from taskmine.mining import MiningOptions
from taskmine.progress import silent
from taskmine.reading.report import Reading, RowCounts
from taskmine.spark.census import Census
from taskmine.spark.log import SparkLog
from taskmine.spark.mining import mine_log


class Partitions(list):
    def map(self, function):
        return Partitions(map(function, self))

    def treeReduce(self, function):  # noqa: N802
        return reduce(function, self)


def partitioned(log, sampled, seed=0):
    """A `SparkLog` of five partitions in this process."""
    places = np.random.default_rng(seed).permutation(len(log))
    parts = Partitions(log.select_sessions(np.arange(len(log)) % 5 == part) for part in range(5))
    reading = Reading(log.select_sessions(places < sampled), RowCounts(0, 0), pl.DataFrame(), "frame", {})
    return SparkLog(parts, Census.of(log), reading, seed, lambda: None)


def mine_whole(log, **options):
    return mine_log(log, MiningOptions(**options), silent)
