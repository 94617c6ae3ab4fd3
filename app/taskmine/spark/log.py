"""A log that stays on the cluster, with a sample of it on the driver."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Self

import numpy as np
import polars as pl

from taskmine.log import Log
from taskmine.mining import evidence
from taskmine.mining.compiled import Longs

if TYPE_CHECKING:
    from pyspark import RDD
    from pyspark.sql import DataFrame, SparkSession

    from taskmine.mining.tasks.model import TaskList
    from taskmine.reading.report import Reading
    from taskmine.spark.census import Census

_TALLY = {"pattern": pl.UInt32, "outliers": pl.UInt32, "sessions": pl.Int64}


@dataclass(frozen=True, eq=False, repr=False)
class SparkLog:
    """Holds disk space on the executors until it is closed, or its `with` block ends."""

    session: SparkSession
    partitions: RDD[Log]  # Each holds whole sessions.
    census: Census
    reading: Reading  # Its log is the sample. Its rows account for the whole.
    seed: int
    close: Callable[[], None]

    def __len__(self) -> int:
        return self.census.sessions

    def __repr__(self) -> str:
        return (
            f"<SparkLog: {len(self):,} sessions, {self.census.events:,} events, {len(self.sample):,} sampled>"
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @property
    def sample(self) -> Log:
        return self.reading.log

    def histograms(
        self, patterns: Sequence[Sequence[str]], method: str = "cohesion", min_ratio: float | None = None
    ) -> Iterator[Longs]:
        """For each pattern, how many of the whole log's sessions hold it with 0, 1, 2… outliers."""
        if not patterns:
            return
        tallies = self.partitions.map(lambda log: tally(log, patterns, method, min_ratio))
        total = tallies.treeReduce(add_tallies).sort("pattern")
        outliers, sessions = total["outliers"].to_numpy(), total["sessions"].to_numpy()
        for start, stop in pairwise(
            np.searchsorted(total["pattern"].to_numpy(), np.arange(len(patterns) + 1))
        ):
            yield np.bincount(outliers[start:stop], sessions[start:stop]).astype(np.int64)

    def labelled(self, tasks: TaskList, names: Sequence[str] | None = None) -> DataFrame:
        """A row for each event, with the task and the occurrence that it belongs to."""
        from taskmine.spark.labelling import labelled

        return labelled(self, tasks, names)


def tally(log: Log, patterns: Sequence[Sequence[str]], method: str, min_ratio: float | None) -> pl.DataFrame:
    """One partition's histograms, without their empty bars: one long session would add a million."""
    bars = []
    for number, operations in enumerate(patterns):
        sessions = np.bincount(evidence.supporting(log, operations, method, min_ratio).outliers)
        outliers = np.flatnonzero(sessions)
        bars.append(np.column_stack([np.full_like(outliers, number), outliers, sessions[outliers]]))
    return pl.DataFrame(np.concatenate(bars), _TALLY, orient="row")


def add_tallies(one: pl.DataFrame, other: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([one, other]).group_by("pattern", "outliers").sum()
