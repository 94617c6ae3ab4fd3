"""How a file is to be read."""

import re
from dataclasses import dataclass
from zoneinfo import ZoneInfo

from taskmine.errors import InputError
from taskmine.options import option
from taskmine.recipe import Recipe

FILE_FORMATS = ("csv", "json", "parquet", "excel", "xes", "spmf", "lines", "rows")
VENDOR_FORMATS = ("amplitude", "mixpanel", "segment", "posthog", "ga4", "snowplow")
FORMATS = FILE_FORMATS + VENDOR_FORMATS
NO_COLUMN = "none"
LIFECYCLES = ("complete", "all")

_SECONDS_IN = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_DURATION_PART = r"(\d{1,9}(?:\.\d+)?) *(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:ours?|rs?)?|d(?:ays?)?) *"


@dataclass(frozen=True, kw_only=True)
class ReadingOptions(Recipe):
    operation: tuple[str, ...] = option(
        (), "The column that names the operation. Repeat it to compose a name.", metavar="COL"
    )
    session: str | None = option(None, "The column of session ids, or 'none'.", metavar="COL")
    user: str | None = option(None, "The column of user ids, or 'none'.", metavar="COL")
    time: str | None = option(None, "The column of event times, or 'none'.", metavar="COL")
    gap: str = option("30m", "With no session column, a longer pause starts a new session.", metavar="TIME")
    format: str | None = option(None, "The file format or vendor, if it is not recognised.", choices=FORMATS)
    encoding: str | None = option(None, "The encoding of a text file, such as cp1252.", metavar="NAME")
    sheet: str | None = option(None, "The sheet of a workbook that holds the log.", metavar="NAME")
    timezone: str = option("UTC", "The zone of times that name none, such as Europe/Berlin.", metavar="ZONE")
    day_first: bool = option(False, "Read 01/02/2026 as 1 February.")
    month_first: bool = option(False, "Read 01/02/2026 as January 2.")
    event_id: str | None = option(None, "Rows that repeat this column's value are duplicates.", metavar="COL")
    lifecycle: str = option("complete", "Which steps of a process log count.", choices=LIFECYCLES)

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("session", "user", "time", "encoding", "sheet", "event_id"):
            if not isinstance(getattr(self, name), str | None):
                raise InputError(f"--{name.replace('_', '-')} takes one name, not {getattr(self, name)!r}.")
        if self.format not in (None, *FORMATS):
            raise InputError(f"--format takes one of {', '.join(FORMATS)}, not {self.format!r}.")
        if self.lifecycle not in LIFECYCLES:
            raise InputError(f"--lifecycle takes {' or '.join(LIFECYCLES)}, not {self.lifecycle!r}.")
        if self.day_first and self.month_first:
            raise InputError("Give --day-first or --month-first, not both.")
        if self.gap_microseconds <= 0:
            raise InputError(f"--gap takes a time above zero, such as 90s, 30m or 2h, not {self.gap!r}.")
        try:
            ZoneInfo(self.timezone)
        except (KeyError, OSError, TypeError, ValueError):
            message = f"--timezone takes a name such as Europe/Berlin or UTC, not {self.timezone!r}."
            raise InputError(message) from None
        try:
            "".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            message = f"--encoding takes a name such as utf-16 or cp1252, not {self.encoding!r}."
            raise InputError(message) from None

    @property
    def columns(self) -> tuple[str, ...]:
        """Every column that the options name."""
        named = (*self.operation, self.session, self.user, self.time, self.event_id)
        return tuple(name for name in named if name and name != NO_COLUMN)

    @property
    def gap_microseconds(self) -> int:
        """Zero if the gap is not a duration."""
        text = str(self.gap).strip().lower()
        if not re.fullmatch(f"(?:{_DURATION_PART}){{1,4}}", text):
            return 0
        seconds = sum(float(size) * _SECONDS_IN[unit[0]] for size, unit in re.findall(_DURATION_PART, text))
        return min(round(seconds * 1e6), 2**62)
