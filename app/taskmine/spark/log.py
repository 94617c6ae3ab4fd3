"""A log that stays on the cluster, with a sample of it on the driver."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, Self

import numpy as np
import polars as pl

from taskmine.log import Log
from taskmine.mining import evidence
from taskmine.mining.budget import OutOfMemoryError
from taskmine.mining.cohesion.histograms import capped_histograms
from taskmine.mining.compiled import Ints, Longs
from taskmine.mining.index import index_of
from taskmine.spark.executors import freeze_libraries

if TYPE_CHECKING:
    from pyspark import RDD
    from pyspark.sql import DataFrame

    from taskmine.mining.tasks.model import TaskList
    from taskmine.reading.report import Reading
    from taskmine.spark.census import Census

Histograms = Iterable[tuple[int, Ints | Longs]]  # Each with the number of its pattern.
Count = Callable[[Log, Sequence[Sequence[str]]], Histograms]

_TALLY = {"pattern": pl.UInt32, "outliers": pl.UInt32, "sessions": pl.Int64}


@dataclass(frozen=True, eq=False, repr=False)
class SparkLog:
    """Holds disk space on the executors until it is closed, or its `with` block ends."""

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
        return self._added_up(patterns, partial(_histograms, method=method, min_ratio=min_ratio))

    def capped_histograms(self, sets: Sequence[Sequence[str]], cutoff: float) -> Iterator[Longs]:
        """As `histograms`, but all the sessions that are beyond a set's slack count as just beyond it."""
        return self._added_up(sets, partial(_capped_histograms, cutoff=cutoff))

    def _added_up(self, patterns: Sequence[Sequence[str]], count: Count) -> Iterator[Longs]:
        if not patterns:
            return
        tallies = self.partitions.map(lambda log: tally(count(log, patterns)))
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


def _histograms(
    log: Log, patterns: Sequence[Sequence[str]], method: str, min_ratio: float | None
) -> Histograms:
    for number, operations in enumerate(patterns):
        yield number, np.bincount(evidence.supporting(log, operations, method, min_ratio).outliers)


def _capped_histograms(log: Log, sets: Sequence[Sequence[str]], cutoff: float) -> Histograms:
    numbers = [number for number, names in enumerate(sets) if all(name in log.code_of for name in names)]
    codes = [np.array([log.code_of[name] for name in sets[number]], np.int32) for number in numbers]
    try:
        return zip(numbers, capped_histograms(index_of(log), codes, cutoff) if codes else [], strict=True)
    except OutOfMemoryError:  # Whole sessions take longer to read, but need no room for spans.
        return _histograms(log, sets, "cohesion", None)


def tally(histograms: Histograms) -> pl.DataFrame:
    """One partition's histograms, without their empty bars: one long session would add a million."""
    bars = [np.empty((0, 3), np.int64)]
    for number, sessions in histograms:
        outliers = np.flatnonzero(sessions)
        bars.append(np.column_stack([np.full_like(outliers, number), outliers, sessions[outliers]]))
    freeze_libraries()
    return pl.DataFrame(np.concatenate(bars), _TALLY, orient="row")


def add_tallies(one: pl.DataFrame, other: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([one, other]).group_by("pattern", "outliers").sum()
