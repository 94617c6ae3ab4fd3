"""Which columns mean what. A layout is plain data, so one reader serves every vendor."""

from dataclasses import dataclass
from typing import NamedTuple


class Rows(NamedTuple):
    """The rows whose column holds one of these values, in any letter case."""

    column: str
    values: tuple[str, ...]


class Naming(NamedTuple):
    """Some rows take their operation's name from the first of these columns that is filled."""

    rows: Rows
    columns: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Where a role has several columns, each row takes the first that is filled."""

    vendor: str | None = None
    operation: tuple[str, ...]
    operation_suffixes: tuple[str, ...] = ()  # Added to the name, after a colon.
    later_steps: tuple[str, ...] = ()  # For a session in each row, with a column for each of its steps.
    naming: Naming | None = None
    session: tuple[str, ...] = ()
    no_session: str | None = None  # A session id that stands for none.
    is_session_per_user: bool = True
    has_own_sessions: bool = False  # Each trace or row is one session, whatever its id.
    user: tuple[str, ...] = ()
    time: tuple[str, ...] = ()
    date: str | None = None  # For a time column that holds only the time of day.
    is_in_order: bool = False  # The file's order stands, whatever the times say.
    tie_breakers: tuple[str, ...] = ()
    duplicate_key: tuple[str, ...] = ()  # A row without the first of these is never a duplicate.
    left_out: Rows | None = None
    lifecycle: str | None = None  # Only rows that this column marks as complete, or leaves unmarked, count.
    attributes: tuple[str, ...] = ()

    @property
    def has_identity(self) -> bool:
        """If not, each file is one user's stream."""
        return bool(self.session or self.user or self.has_own_sessions)

    @property
    def role_columns(self) -> tuple[str, ...]:
        named = (self.naming.rows.column, *self.naming.columns) if self.naming else ()
        single = (self.date, self.lifecycle, self.left_out.column if self.left_out else None)
        roles = (
            self.operation + self.operation_suffixes + self.later_steps + self.session + self.user + self.time
        )
        return tuple(
            dict.fromkeys((*roles, *named, *self.tie_breakers, *self.duplicate_key, *filter(None, single)))
        )

    @property
    def roles(self) -> dict[str, str]:
        """The main column of each role that has one, for display."""
        operation = " + ".join(self.operation[:1] + self.operation_suffixes)
        others = {"session": self.session, "user": self.user, "time": self.time}
        return {"operation": operation} | {role: columns[0] for role, columns in others.items() if columns}
