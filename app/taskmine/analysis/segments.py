"""Segments: named parts of a log, to mine inside or to compare."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import date
from typing import TYPE_CHECKING

from taskmine.errors import InputError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from taskmine.log import Log

NAMES_LISTED = 12


@dataclass(frozen=True, kw_only=True)
class Segment:
    """The sessions that meet every condition given.

    >>> Segment(first=3, contains=("Publish",)).describe()
    "each user's first 3 sessions, with Publish"
    """

    attribute: str | None = None
    values: tuple[str, ...] = ()  # The attribute has one of these.
    since: str | None = None  # The first and last day on which a session may start, as 2026-01-31, in UTC.
    until: str | None = None
    first: int | None = None  # Among its user's first N sessions.
    after: int | None = None  # Later than its user's first N.
    contains: tuple[str, ...] = ()  # Holds one of these operations.
    lacks: tuple[str, ...] = ()  # Holds none of these.
    users: tuple[str, ...] = ()
    name: str | None = None  # Shown in place of the conditions.

    def __post_init__(self) -> None:
        if (self.attribute is None) != (not self.values):
            raise InputError("A segment needs an attribute together with at least one of its values.")
        days = [_day(text) for text in (self.since, self.until) if text is not None]
        if days != sorted(days):
            raise InputError(f"The date range ends ({self.until}) before it starts ({self.since}).")
        if any(count is not None and not 1 <= count <= 10**9 for count in (self.first, self.after)):
            raise InputError("A number of sessions must be between 1 and a billion.")

    def select(self, log: Log) -> NDArray[np.bool_]:
        """Mark the log's sessions that are in the segment."""
        import numpy as np

        from taskmine.analysis import sessions

        keep = np.ones(len(log), dtype=np.bool_)
        if self.attribute is not None:
            column = sessions.attribute(log, self.attribute)
            keep &= column.is_in(self.values).fill_null(False).to_numpy()
            if not keep.any():
                values = listing([repr(value) for value in column.drop_nulls().unique().sort()])
                raise InputError(
                    f"“{self.describe()}” holds no session. The values of {column.name}: {values}."
                )
        if self.since is not None:
            keep &= sessions.start_days(log) >= np.datetime64(_day(self.since))
        if self.until is not None:
            keep &= sessions.start_days(log) <= np.datetime64(_day(self.until))
        if self.first or self.after:
            nth = sessions.nth_of_user(log)
            keep &= (nth > (self.after or 0)) & (nth <= (self.first or len(log)))
        if self.contains:
            keep &= sessions.holding(log, self.contains)
        if self.lacks:
            keep &= ~sessions.holding(log, self.lacks)
        if self.users:
            keep &= sessions.users(log).is_in(self.users).fill_null(False).to_numpy()
        return keep

    def describe(self) -> str:
        """The segment in words. They never hold a user id."""
        parts = [
            self.attribute is not None and f"{self.attribute} is {_either(self.values)}",
            self.since and f"from {self.since}",
            self.until and f"up to {self.until}",
            self.first and f"each user's {_first(self.first)}",
            self.after and f"after each user's {_first(self.after)}",
            self.contains and f"with {_either(self.contains)}",
            self.lacks and f"without {_either(self.lacks)}",
            self.users and f"{len(self.users):,} chosen user{'s' * (len(self.users) > 1)}",
        ]
        return self.name or ", ".join(str(part) for part in parts if part) or "all sessions"

    def within(self, outer: Segment) -> Segment:
        """The sessions that are in both."""
        mine, theirs = (
            {name: value for name, value in vars(each).items() if value} for each in (self, outer)
        )
        if any(theirs.get(name, value) != value for name, value in mine.items() if name != "name"):
            raise InputError(
                "This run already has such a condition. Start from a run over the whole dataset."
            )
        return replace(Segment(**theirs | mine), name=f"{outer.describe()}, {self.describe()}")

    def opposite(self) -> Segment | None:
        """What a segment of one condition is naturally set against, if that is a segment too."""
        plain = replace(self, name=None)
        swapped = Segment(first=self.after, after=self.first, contains=self.lacks, lacks=self.contains)
        conditions = [self.first, self.after, self.contains, self.lacks]
        alone = replace(plain, first=None, after=None, contains=(), lacks=()) == Segment()
        return swapped if alone and sum(map(bool, conditions)) == 1 else None


def listing(names: tuple[str, ...] | list[str]) -> str:
    """A few of the names, for a message."""
    more = f" and {len(names) - NAMES_LISTED:,} more" if len(names) > NAMES_LISTED else ""
    return (", ".join(names[:NAMES_LISTED]) or "none") + more


def _either(names: tuple[str, ...]) -> str:
    return " or ".join(names) if len(names) <= 3 else f"one of {listing(names)}"


def _first(count: int) -> str:
    return "first session" if count == 1 else f"first {count:,} sessions"


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise InputError(f"Write a date as 2026-01-31, not {text!r}.") from None
