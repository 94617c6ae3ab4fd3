"""The passes from a source to a `SparkLog`, in order."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import accumulate
from typing import Any, TypeVar

import polars as pl
from pyspark import RDD, StorageLevel
from pyspark.sql import DataFrame, SparkSession

from taskmine.errors import InputError, TaskmineError
from taskmine.progress import Progress
from taskmine.reading import ReadingOptions
from taskmine.reading.collector import check_operations, files_as_users
from taskmine.reading.pipeline import no_rows
from taskmine.reading.report import Reading, RowCounts
from taskmine.spark import sources
from taskmine.spark.census import Census
from taskmine.spark.cutting import Partition, cut
from taskmine.spark.listing import File, Hadoop
from taskmine.spark.log import SparkLog
from taskmine.spark.options import Sampling
from taskmine.spark.ordering import Order, mirrors_of, without_duplicates
from taskmine.spark.sampling import draw
from taskmine.spark.shuffling import regrouped
from taskmine.spark.sifting import Chunk, Readers, Receipt, first_readers, has_identity, sift

Item = TypeVar("Item")

_TINY_BYTES = 200_000
_TINY_FILES = 16


def read_source(source: Any, options: ReadingOptions, sampling: Sampling, progress: Progress) -> SparkLog:
    progress("Finding the columns", 0)
    session, found, readers = _open(source, options)
    reader = next(iter(readers.values()))

    with ExitStack() as cached:

        def on_disk(items: "RDD[Item]") -> "RDD[Item]":
            cached.callback(items.unpersist)
            return items.persist(StorageLevel.DISK_ONLY)

        progress("Reading rows", 0.05)
        sifted = on_disk(session.sparkContext.union([sift(each, readers, options) for each in found]))
        receipt = _only(sifted, Receipt).treeAggregate(Receipt(), Receipt.merged, Receipt.merged)
        accounts = receipt.accounts
        for error in receipt.errors.values():
            raise error
        accounts.rejections.refuse_if_most(accounts.read, reader.layout)
        sound = accounts.read - accounts.left_out - len(accounts.rejections)
        if not sound:
            raise InputError(f"None of the {accounts.read:,} rows is an operation.")

        progress("Ordering events", 0.5)
        pieces = sorted(receipt.rows)
        starts = dict(zip(pieces, accumulate(map(receipt.rows.__getitem__, pieces), initial=0), strict=False))
        order, chunks = Order(starts, accounts.date_order.is_month_first()), _only(sifted, Chunk)
        if any(layout.duplicate_key for layout in accounts.layouts):
            chunks = on_disk(without_duplicates(chunks, order, sound))
        if reader.layout.time and not all(layout.is_in_order for layout in accounts.layouts):
            order = replace(order, mirrors=mirrors_of(chunks, order))

        progress("Cutting sessions", 0.6)
        outcomes = on_disk(_cut(chunks, order, receipt, sound, options))
        census = _only(outcomes, Census).treeAggregate(Census(), Census.merged, Census.merged)
        if census.error:
            raise census.error
        if not census.sessions:
            raise InputError("--drop and --where leave no events.")
        check_operations(len(census.operations), reader.layout)
        sifted.unpersist()
        chunks.unpersist()

        progress("Drawing the sample", 0.9)
        partitions = _only(outcomes, Partition)
        rows = RowCounts(
            read=accounts.read,
            kept=census.events,
            duplicate=sound - census.rows,
            filtered=accounts.left_out + census.rows - census.events,
            rejected=len(accounts.rejections),
        )
        sample = draw(partitions, census, sampling)
        rejections, has_ids = accounts.rejections.table(), reader.groups_by["session"]
        reading = Reading(
            sample, rows, rejections, reader.format, reader.layout.roles, has_ids, reader.doubts
        )
        logs = partitions.map(lambda partition: partition.log)
        return SparkLog(session, logs, census, reading, sampling.seed, cached.pop_all().close)


def _open(source: Any, options: ReadingOptions) -> tuple[SparkSession, list[sources.Source], Readers]:
    if isinstance(source, DataFrame):
        if not hasattr(source, "_jdf"):
            raise InputError("Spark Connect runs no RDDs, which Taskmine needs. Use a classic session.")
        whole = sources.of_frame(source)
        if readers := first_readers(whole, options):
            return source.sparkSession, [whole], readers
        raise no_rows([sources.FRAME])
    paths = list(source) if isinstance(source, list | tuple) else [source]
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        raise InputError("A log on Spark is a Spark DataFrame, a path or a list of paths.")
    if (session := SparkSession.getActiveSession()) is None:
        raise InputError("No Spark session is active. Start one, as with taskmine.spark.connect('local[*]').")
    files = Hadoop(session).files_at([os.fspath(path) for path in paths])
    filled = [file for file in files if file.size]
    for head in _in_small_groups(filled):
        for opening in sources.of_files(session, head, options):
            if readers := first_readers(opening, options):
                return session, sources.of_files(session, filled, options), readers
    raise no_rows([file.name for file in files])


def _in_small_groups(files: list[File]) -> Iterator[list[File]]:
    """One tiny file may not show all the columns."""
    group: list[File] = []
    for file in files:
        group.append(file)
        if file.size > _TINY_BYTES or len(group) == _TINY_FILES or file is files[-1]:
            yield group
            group = []


def _cut(
    chunks: "RDD[Chunk]", order: Order, receipt: Receipt, rows: int, options: ReadingOptions
) -> "RDD[Partition | Census]":
    layouts = receipt.accounts.layouts
    users = {}
    if not has_identity(layouts[0]) and len(receipt.files) > 1:
        users = dict(zip(receipt.files, files_as_users(list(receipt.files.values())), strict=True))

    def placed(chunk: Chunk) -> pl.DataFrame:
        events = order.events_of(chunk)
        if "trace" in events:
            events = events.with_columns(pl.col("trace").cast(pl.Int64) + order.piece_starts[chunk.piece])
        return events.with_columns(user=pl.lit(users[chunk.file])) if users else events

    def sessions_in(events: pl.DataFrame) -> Iterator[Partition | Census]:
        try:
            partition = cut(events, layouts, options)
        except TaskmineError as error:
            yield Census(error=error)
            return
        yield Census.of(partition.log, events.height) if partition else Census(rows=events.height)
        if partition:
            yield partition

    return regrouped(chunks.map(placed), "stream", rows).flatMap(sessions_in)


def _only(items: "RDD[Any]", kind: type[Item]) -> "RDD[Item]":
    def chosen(own: Iterable[Any]) -> Iterator[Item]:
        return (item for item in own if isinstance(item, kind))

    return items.mapPartitions(chosen)
