"""A quick look at how a source would be read, from its first rows alone."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from typing import NamedTuple

from taskmine.errors import InputError
from taskmine.reading.batches import Batch, Batches
from taskmine.reading.collector import Collector
from taskmine.reading.options import ReadingOptions
from taskmine.reading.pipeline import finish, no_rows
from taskmine.reading.report import Reading
from taskmine.reading.rows import Fields, RowReader
from taskmine.reading.table import UnsettledError, as_text

_ROWS = 20_000
_EXAMPLES = 3


class FirstRows(NamedTuple):
    """The slow part of a preview, which a change of columns or gap need not repeat."""

    batch: Batch
    file_names: list[str]
    is_whole: bool


@dataclass
class Preview:
    """As much as could be learnt. If reading stopped early, `problem` says why."""

    examples: dict[str, list[str]] = field(default_factory=dict)  # A few values of every column.
    roles: dict[str, str] = field(default_factory=dict)
    format: str | None = None
    reading: Reading | None = None
    is_whole: bool = False  # Whether these rows are all there is.
    is_date_order_open: bool = False  # No date so far settles day or month first, though a later one may.
    problem: str | None = None
    option: str = ""  # The option that would mend the problem, if one would.
    choices: tuple[str, ...] = ()  # Its possible values, where only the file knows them.


def first_rows(source: object, options: ReadingOptions) -> FirstRows:
    batches = Batches(source, options)
    with closing(iter(batches)) as stream:
        if (first := next(stream, None)) is None:
            raise no_rows(batches.file_names)
        return FirstRows(first, batches.file_names, first.rows.height <= _ROWS and next(stream, None) is None)


def preview(load: Callable[[], FirstRows], options: ReadingOptions) -> Preview:
    found = Preview()
    try:
        _look(load(), options, found)
    except UnsettledError as error:
        found.problem, found.option, found.choices = str(error), error.option, error.choices
    except InputError as error:
        found.problem = str(error)
    return found


def _look(first: FirstRows, options: ReadingOptions, found: Preview) -> None:
    name, format, _, rows = first.batch
    found.format, found.is_whole = format, first.is_whole
    fields = Fields(name, rows, options)
    found.examples = {
        column: as_text(values.drop_nulls().head(200))
        .drop_nulls()
        .unique(maintain_order=True)
        .head(_EXAMPLES)
        .to_list()
        for column, values in fields.sample.items()
    }
    reader = RowReader(name, format, fields, options)
    found.format, found.roles = reader.format, reader.layout.roles
    collector = Collector(options, first.file_names)
    collector.add(reader.extract(rows.head(_ROWS)), reader.layout)
    if not collector.read:
        raise no_rows(first.file_names)
    collector.rejections.refuse_if_most(collector.read, reader.layout)
    found.is_date_order_open = collector.date_order.is_open and not found.is_whole
    is_month_first = not found.is_date_order_open and collector.date_order.is_month_first()
    found.reading = finish(collector, reader, options, is_month_first)
