"""How a file is to be read."""

from dataclasses import dataclass

from taskmine.options import option
from taskmine.recipe import Recipe


@dataclass(frozen=True, kw_only=True)
class ReadingOptions(Recipe):
    operation: tuple[str, ...] = option(
        (), "The column that names the operation. Repeat it to compose a name.", metavar="COL"
    )
    session: str | None = option(None, "The column of session ids.", metavar="COL")
    user: str | None = option(None, "The column of user ids.", metavar="COL")
    time: str | None = option(None, "The column of event times.", metavar="COL")
    gap: str = option("30m", "With no session column, a longer pause starts a new session.", metavar="TIME")
    format: str | None = option(None, "The file format or vendor, if it is not recognised.", metavar="NAME")
    timezone: str = option("UTC", "The zone of times that name none, such as Europe/Berlin.", metavar="ZONE")
    day_first: bool = option(False, "Read 01/02/2026 as 1 February.")
    month_first: bool = option(False, "Read 01/02/2026 as January 2.")
    event_id: str | None = option(None, "Rows that repeat this column's value are duplicates.", metavar="COL")
    lifecycle: str = option("complete", "Which steps of a process log count.", choices=("complete", "all"))
