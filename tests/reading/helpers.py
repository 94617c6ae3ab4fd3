import json

import pytest

from taskmine.errors import InputError
from taskmine.reading import ReadingOptions, read_with_report


def report(source, **options):
    reading = read_with_report(source, ReadingOptions(**options))
    rows = reading.rows
    assert rows.read == rows.kept + rows.duplicate + rows.filtered + rows.rejected
    return reading


def sessions(source, **options):
    return list(report(source, **options).log)


def refusal(source, **options):
    with pytest.raises(InputError) as raised:
        report(source, **options)
    return str(raised.value)


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)
