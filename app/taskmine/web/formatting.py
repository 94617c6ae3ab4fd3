"""How figures read on a page. Each is a template filter."""

from datetime import UTC, datetime, timedelta
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

HUES = 16
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def number(value: float | None) -> str:
    """Three significant digits, but whole numbers in full."""
    if value is None:
        return "–"
    text = f"{value:,.0f}" if abs(value) >= 100 or value == int(value) else f"{value:.3g}"
    return text.replace("-", "−")


def percent(share: float | None) -> str:
    if share is None:
        return "–"
    if 0 < share < 0.001:
        return "<0.1%"
    return f"{share:.1%}" if 0 < abs(share) < 0.0995 or 0.995 <= share < 1 else f"{share:.0%}"


def counted(amount: float, noun: str) -> str:
    return f"{number(amount)} {noun}{'' if amount == 1 else 's'}"


def duration(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("h", 3_600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{seconds:.0f} s" if seconds >= 1 else "under 1 s"


def day(when: datetime | int) -> str:
    moment = as_time(when)
    return f"{moment.day} {moment:%b %Y}"


def minute(when: datetime | int) -> str:
    return f"{day(when)}, {as_time(when):%H:%M} UTC"


def as_time(when: datetime | int) -> datetime:
    """A log's times are microseconds since 1970."""
    return when if isinstance(when, datetime) else _EPOCH + timedelta(microseconds=int(when))


def as_times(times: NDArray[np.int64]) -> list[datetime]:
    return [_EPOCH + since for since in times.view("timedelta64[us]").tolist()]


def hue(operation: str) -> str:
    """The colour class of an operation. It depends on the name alone, so it is the same on every page."""
    tone, number = divmod(crc32(operation.encode(errors="replace")) % (2 * HUES), HUES)
    return f"h{number}" + " deep" * tone


FILTERS = {each.__name__: each for each in (number, percent, counted, duration, day, minute, hue)}
