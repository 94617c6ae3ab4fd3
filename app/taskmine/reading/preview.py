"""A quick look at how a source would be read, from its first batch of rows alone."""

from contextlib import closing
from dataclasses import dataclass, field

from taskmine.errors import InputError
from taskmine.reading.batches import Batches
from taskmine.reading.collector import Collector
from taskmine.reading.options import ReadingOptions
from taskmine.reading.pipeline import finish, no_rows
from taskmine.reading.report import Reading
from taskmine.reading.rows import Fields, RowReader
from taskmine.reading.table import as_text

_ROWS = 50_000
_EXAMPLES = 3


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


def preview(source: object, options: ReadingOptions) -> Preview:
    found = Preview()
    try:
        _look(source, options, found)
    except InputError as error:
        found.problem, found.option = str(error), getattr(error, "option", "")
    return found


def _look(source: object, options: ReadingOptions, found: Preview) -> None:
    batches = Batches(source, options)
    with closing(iter(batches)) as stream:
        if (first := next(stream, None)) is None:
            raise no_rows(batches.file_names)
        found.is_whole = first.rows.height <= _ROWS and next(stream, None) is None
    fields = Fields(first.name, first.rows, options)
    found.format = first.format
    found.examples = {
        name: as_text(values.head(200)).drop_nulls().unique(maintain_order=True).head(_EXAMPLES).to_list()
        for name, values in fields.sample.items()
    }
    reader = RowReader(first.name, first.format, fields, options)
    found.format, found.roles = reader.format, reader.layout.roles
    collector = Collector(options, batches.file_names)
    collector.add(reader.extract(first.rows.head(_ROWS)), reader.layout)
    if not collector.read:
        raise no_rows(batches.file_names)
    collector.rejections.refuse_if_most(collector.read, reader.layout)
    found.is_date_order_open = collector.date_order.is_open and not found.is_whole
    is_month_first = not found.is_date_order_open and collector.date_order.is_month_first()
    found.reading = finish(collector, reader, options, is_month_first)
