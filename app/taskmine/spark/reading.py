"""The passes from a source to a `SparkLog`, in order."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import reduce
from typing import Any, NamedTuple, TypeVar

import polars as pl
from pyspark import RDD, SparkContext, StorageLevel
from pyspark.sql import DataFrame

from taskmine.errors import InputError, TaskmineError
from taskmine.progress import Progress
from taskmine.reading import ReadingOptions
from taskmine.reading.batches import FRAME
from taskmine.reading.collector import check_operations
from taskmine.reading.doubts import idle_rules
from taskmine.reading.layout import Layout
from taskmine.reading.pipeline import no_operations, no_rows
from taskmine.reading.report import Reading, RowCounts
from taskmine.spark import shuffling, sources
from taskmine.spark.census import Census
from taskmine.spark.chunks import Part, streams_of
from taskmine.spark.cutting import PackedPartition, cut
from taskmine.spark.executors import freeze_libraries
from taskmine.spark.listing import File, Hadoop
from taskmine.spark.log import SparkLog
from taskmine.spark.options import Sampling
from taskmine.spark.ordering import Order, without_duplicates
from taskmine.spark.sampling import draw
from taskmine.spark.session import running_context
from taskmine.spark.sifting import Readers, Receipt, Sifter, first_readers

Item = TypeVar("Item")

_TINY_BYTES = 200_000
_TINY_FILES = 16
_BYTES_PER_PARTITION = 10 * 2**20  # A guess, since the rows are not yet counted. It suits packed files.
_MOST_PARTITIONS_PER_CORE = 16


class _Opened(NamedTuple):
    context: SparkContext
    sources: list[sources.Source]
    readers: Readers
    size: int  # In bytes, if known.


def read_source(source: Any, options: ReadingOptions, sampling: Sampling, progress: Progress) -> SparkLog:
    progress("Finding the columns", 0)
    opened = _open(source, options)
    reader = next(iter(opened.readers.values()))

    progress("Reading rows", 0.05)
    parts, receipt = _sifted(opened, options)
    accounts = receipt.accounts
    for error in receipt.errors.values():
        raise error
    accounts.rejections.refuse_if_most(accounts.read, reader.layout)
    sound = accounts.read - accounts.left_out - len(accounts.rejections)
    if not sound:
        raise no_operations(accounts.read, reader.layout)

    with ExitStack() as cached:
        progress("Cutting sessions", 0.6)
        outcomes = _cut(_whole_streams(parts, receipt, sound), accounts.layouts, options)
        cached.callback(outcomes.persist(StorageLevel.DISK_ONLY).unpersist)
        census = _only(outcomes, Census).treeAggregate(Census(), Census.merged, Census.merged)
        if census.error:
            raise census.error
        if not census.sessions:
            raise InputError("--drop and --where leave no events.")
        check_operations(len(census.operations), reader.layout)

        progress("Drawing the sample", 0.9)
        partitions = _only(outcomes, PackedPartition).map(PackedPartition.opened)
        rows = RowCounts(
            read=accounts.read,
            kept=census.events,
            duplicate=sound - census.rows,
            filtered=accounts.left_out + census.rows - census.events,
            rejected=len(accounts.rejections),
        )
        sample = draw(partitions, census, sampling)
        rejections, has_ids = accounts.rejections.table(), reader.groups_by["session"]
        doubts = (*reader.doubts, *idle_rules(options, list(census.as_read)))
        reading = Reading(sample, rows, rejections, reader.format, reader.layout.roles, has_ids, doubts)
        logs = partitions.map(lambda partition: partition.log)
        return SparkLog(logs, census, reading, sampling.seed, cached.pop_all().close)


def _open(source: Any, options: ReadingOptions) -> _Opened:
    if isinstance(source, DataFrame):
        if not hasattr(source, "_jdf"):
            raise InputError("Spark Connect runs no RDDs, which Taskmine needs. Use a classic session.")
        whole = sources.of_frame(source)
        if readers := first_readers(whole, options):
            return _Opened(source.sparkSession.sparkContext, [whole], readers, 0)
        raise no_rows([FRAME])
    paths = list(source) if isinstance(source, list | tuple) else [source]
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        raise InputError("A log on Spark is a Spark DataFrame, a path or a list of paths.")
    if (context := running_context()) is None:
        raise InputError("No Spark session is active. Start one, as with taskmine.spark.connect('local[*]').")
    files = Hadoop(context).files_at([os.fspath(path) for path in paths])
    filled = [file for file in files if file.size]
    for head in _in_small_groups(filled):
        for opening in sources.of_files(context, head, options):
            if readers := first_readers(opening, options):
                size = sum(file.size for file in filled)
                return _Opened(context, sources.of_files(context, filled, options), readers, size)
    raise no_rows([file.name for file in files])


def _in_small_groups(files: list[File]) -> Iterator[list[File]]:
    """One tiny file may not show all the columns."""
    group: list[File] = []
    for file in files:
        group.append(file)
        if file.size > _TINY_BYTES or len(group) == _TINY_FILES or file is files[-1]:
            yield group
            group = []


def _sifted(opened: _Opened, options: ReadingOptions) -> tuple["RDD[Part]", Receipt]:
    """The shuffle's files keep the events, so they are read from the source only once."""
    context, cores = opened.context, max(opened.context.defaultParallelism, 2)
    partitions = cores * min(1 + opened.size // (cores * _BYTES_PER_PARTITION), _MOST_PARTITIONS_PER_CORE)
    sifter = Sifter(opened.readers, options, partitions)
    sifted = reduce(RDD.union, [source.mapped(sifter.sift) for source in opened.sources])
    shuffled: RDD[Any] = sifted.partitionBy(partitions + 1, int).values()
    (receipt,) = context.runJob(shuffled, lambda own: [reduce(Receipt.merged, own, Receipt())], [partitions])
    return _only(shuffled, Part), receipt


def _whole_streams(parts: "RDD[Part]", receipt: Receipt, rows: int) -> "RDD[pl.DataFrame]":
    order = Order.of(receipt)
    if any(layout.duplicate_key for layout in receipt.accounts.layouts):
        parts = without_duplicates(parts, order, rows)
    elif rows <= 2 * shuffling.ROWS_PER_PARTITION * (parts.getNumPartitions() - 1):
        return shuffling.as_one(parts.map(order.events_of))
    frames = parts.map(order.events_of).map(lambda events: events.with_columns(stream=streams_of(events)))
    return shuffling.regrouped(frames, "stream", rows)


def _cut(
    frames: "RDD[pl.DataFrame]", layouts: Sequence[Layout], options: ReadingOptions
) -> "RDD[PackedPartition | Census]":
    def sessions_in(events: pl.DataFrame) -> Iterator[PackedPartition | Census]:
        freeze_libraries()
        try:
            partition, as_read = cut(events, layouts, options)
        except TaskmineError as error:
            yield Census(error=error)
            return
        yield Census(rows=events.height, as_read=as_read)
        if partition:
            yield Census.of(partition.log)
            yield PackedPartition.of(partition)

    return frames.flatMap(sessions_in)


def _only(items: "RDD[Any]", kind: type[Item]) -> "RDD[Item]":
    def chosen(own: Iterable[Any]) -> Iterator[Item]:
        return (item for item in own if isinstance(item, kind))

    return items.mapPartitions(chosen)
