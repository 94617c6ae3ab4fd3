"""The whole log with its tasks, as a Spark DataFrame."""

import pickle
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import polars as pl
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_schema

from taskmine.analysis.exports import labelled_events
from taskmine.analysis.usage import Usage
from taskmine.errors import InputError
from taskmine.log import Log
from taskmine.mining.tasks import TaskList, locate
from taskmine.spark.log import SparkLog
from taskmine.spark.session import session_on

_OCCURRENCES_PER_PARTITION = 2**32


def labelled(log: SparkLog, task_list: TaskList, names: Sequence[str] | None) -> DataFrame:
    if not isinstance(task_list, TaskList):
        raise InputError("Events are labelled with a task list: the result of method='tasks'.")
    tasks, background, census = list(task_list.patterns), task_list.background, log.census
    labels = [", ".join(task.operations) for task in tasks] if names is None else list(names)
    if len(labels) != len(tasks):
        raise InputError(f"There are {len(tasks):,} tasks, but {len(labels):,} names.")

    def tables_of(partition: int, own: Log) -> Iterator[pa.Table]:
        usage = Usage(census.with_all_columns(own), tasks, locate(own, tasks, background))
        occurrence = pl.col("occurrence").cast(pl.Int64) + partition * _OCCURRENCES_PER_PARTITION
        for events in labelled_events(usage, labels):
            yield events.with_columns(occurrence).to_arrow(compat_level=pl.CompatLevel.oldest())

    def label(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for packed in (cell.as_py() for batch in batches for cell in batch["log"]):
            for table in tables_of(*pickle.loads(packed)):
                yield from table.cast(schema).to_batches(max_chunksize=100_000)

    example = next(tables_of(0, log.sample.select_sessions(np.arange(len(log.sample)) == 0))).schema
    schema = pa.schema(
        column.with_type(pa.string()) if column.type == pa.large_string() else column for column in example
    )
    rows = log.partitions.mapPartitionsWithIndex(
        lambda partition, logs: ((pickle.dumps((partition, own)),) for own in logs)
    )
    session = session_on(rows.context)
    return session.createDataFrame(rows, "log binary").mapInArrow(label, from_arrow_schema(schema))
