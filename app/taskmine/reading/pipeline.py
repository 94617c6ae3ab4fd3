"""The steps from a source to a `Reading`, in order."""

from collections.abc import Hashable
from contextlib import closing

from taskmine.errors import InputError
from taskmine.progress import Progress
from taskmine.reading.batches import Batch, Batches
from taskmine.reading.collector import Collector, check_operations
from taskmine.reading.doubts import idle_rules
from taskmine.reading.layout import Layout
from taskmine.reading.options import ReadingOptions
from taskmine.reading.report import Reading, RowCounts
from taskmine.reading.rows import Fields, RowReader

_READING_SHARE = 0.85


def read_source(source: object, options: ReadingOptions, progress: Progress) -> Reading:
    progress("Reading rows", 0.0)
    batches = Batches(source, options)
    collector = Collector(options, batches.file_names)
    readers: dict[Hashable, RowReader] = {}
    with closing(batches.ahead()) as stream:
        for batch in stream:
            if batch.kind not in readers:
                readers[batch.kind] = reader_for(batch, next(iter(readers.values()), None), options)
            reader = readers[batch.kind]
            collector.add(reader.extract(batch.rows), reader.layout)
            progress("Reading rows", _READING_SHARE * batches.fraction)
    if not collector.read:
        raise no_rows(batches.file_names)
    progress("Cutting sessions", _READING_SHARE)
    first = next(iter(readers.values()))
    collector.rejections.refuse_if_most(collector.read, first.layout)
    return finish(collector, first, options, collector.date_order.is_month_first())


def no_rows(file_names: list[str]) -> InputError:
    subject = f"{file_names[0]} is" if len(file_names) == 1 else "The files are"
    return InputError(f"{subject} empty, apart from any header: there are no rows of events.")


def no_operations(rows: int, layout: Layout) -> InputError:
    advice = " Count every step with --lifecycle all." if layout.lifecycle else ""
    return InputError(f"None of the {rows:,} rows is an operation.{advice}")


def finish(collector: Collector, reader: RowReader, options: ReadingOptions, is_month_first: bool) -> Reading:
    if not len(collector):
        raise no_operations(collector.read, reader.layout)
    whole = collector.build(is_month_first)
    log = options.apply(whole)
    check_operations(len(log.operations), reader.layout)
    rows = RowCounts(
        read=collector.read,
        kept=len(log.events),
        duplicate=collector.duplicates,
        filtered=collector.left_out + len(whole.events) - len(log.events),
        rejected=len(collector.rejections),
    )
    return Reading(
        log,
        rows,
        collector.rejections.table(),
        reader.format,
        reader.layout.roles,
        reader.groups_by["session"],
        (*reader.doubts, *idle_rules(options, whole.operations)),
    )


def reader_for(batch: Batch, first: RowReader | None, options: ReadingOptions) -> RowReader:
    reader = RowReader(batch.name, batch.format, Fields(batch.name, batch.rows, options), options)
    if first:
        for role, has_it in first.groups_by.items():
            if reader.groups_by[role] != has_it:
                having, lacking = (first, reader) if has_it else (reader, first)
                raise InputError(
                    f"{having.name} has a {role} column and {lacking.name} has none, so they cannot be one "
                    f"log. Read them apart, or with --{role} none."
                )
    return reader
