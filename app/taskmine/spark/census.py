"""A log's totals, which add up over its partitions."""

from __future__ import annotations

from dataclasses import dataclass, replace

import polars as pl

from taskmine.errors import TaskmineError
from taskmine.log import Log


@dataclass(frozen=True)
class Census:
    rows: int = 0  # Before the recipe.
    as_read: frozenset[str] = frozenset()  # The operations before the recipe.
    events: int = 0
    sessions: int = 0
    operations: frozenset[str] = frozenset()
    attributes: tuple[str, ...] = ()
    has_users: bool = False
    has_times: bool = False
    error: TaskmineError | None = None

    @classmethod
    def of(cls, log: Log) -> Census:
        filled = tuple(column.name for column in log.attributes if column.count())
        return cls(
            events=len(log.events),
            sessions=len(log),
            operations=frozenset(log.operations),
            attributes=filled,
            has_users=log.users is not None,
            has_times=log.times is not None,
        )

    def merged(self, other: Census) -> Census:
        return Census(
            self.rows + other.rows,
            self.as_read | other.as_read,
            self.events + other.events,
            self.sessions + other.sessions,
            self.operations | other.operations,
            tuple(dict.fromkeys(self.attributes + other.attributes)),
            self.has_users or other.has_users,
            self.has_times or other.has_times,
            self.error or other.error,
        )

    def with_all_columns(self, log: Log) -> Log:
        """A partition may lack the users or attributes that others have."""
        blank = pl.repeat(None, len(log), dtype=pl.String, eager=True).alias("")
        columns = [log.attributes.get_column(name, default=blank).alias(name) for name in self.attributes]
        users = blank if log.users is None and self.has_users else log.users
        return replace(log, users=users, attributes=pl.DataFrame(columns))
