"""A log in memory: sessions as flat coded arrays."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from taskmine.errors import InputError


@dataclass(frozen=True, eq=False, repr=False)
class Log:
    """Sessions of events. Session `i` is `events[offsets[i]:offsets[i + 1]]`, and is never empty.

    >>> log = Log.from_sessions([["Open", "Crop"], ["Open"]])
    >>> log.operations, log.session(0)
    (('Crop', 'Open'), ['Open', 'Crop'])
    """

    operations: tuple[str, ...]  # Sorted, so codes order as names do. Each occurs at least once.
    events: NDArray[np.int32]  # Indexes into `operations`.
    offsets: NDArray[np.int64]
    session_ids: pl.Series  # Text. Ids may repeat across users: a session's position is its identity.
    users: pl.Series | None = None  # Text per session, null where unknown.
    times: NDArray[np.int64] | None = None  # Per event, in microseconds since 1970 UTC.
    attributes: pl.DataFrame = field(default_factory=pl.DataFrame)  # Text columns, a row per session.

    @classmethod
    def from_sessions(cls, sessions: Iterable[Sequence[str]]) -> Log:
        """Build a log from lists of operation names. Empty sessions are left out."""
        try:
            lists = pl.Series(list(map(_as_list, sessions)), dtype=pl.List(pl.String))
        except (TypeError, pl.exceptions.PolarsError) as error:
            raise InputError("Each session must be a list of operation names, as text.") from error
        lengths = lists.list.len().to_numpy()
        names = lists.filter(lengths > 0).explode()
        if names.has_nulls():
            raise InputError("An operation name is missing (None).")
        operations = names.unique().sort()
        return cls(
            operations=tuple(operations),
            events=names.cast(pl.Enum(operations)).to_physical().to_numpy().astype(np.int32),
            offsets=offsets_of(lengths[lengths > 0]),
            session_ids=pl.Series(np.flatnonzero(lengths) + 1).cast(pl.String),
        )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[list[str]]:
        return map(self.session, range(len(self)))

    def __repr__(self) -> str:
        return (
            f"<Log: {len(self):,} sessions, {len(self.events):,} events, {len(self.operations):,} operations>"
        )

    @cached_property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    @cached_property
    def code_of(self) -> dict[str, int]:
        return {name: code for code, name in enumerate(self.operations)}

    def session(self, index: int) -> list[str]:
        codes = self.events[self.offsets[index] : self.offsets[index + 1]]
        return [self.operations[code] for code in codes.tolist()]

    def part(self, first: int, stop: int) -> Log:
        """The sessions from `first` up to `stop`, uncopied. It keeps all the operations, and their codes."""
        offsets, sessions = self.offsets[first : stop + 1], slice(first, stop)
        events = slice(offsets[0], offsets[-1])
        return replace(
            self,
            events=self.events[events],
            offsets=offsets - offsets[0],
            session_ids=self.session_ids[sessions],
            users=None if self.users is None else self.users[sessions],
            times=None if self.times is None else self.times[events],
            attributes=self.attributes[sessions],
        )

    def select_sessions(self, keep: NDArray[np.bool_]) -> Log:
        """The log of the marked sessions."""
        return self.select_events(np.repeat(keep, self.lengths))

    def select_events(self, keep: NDArray[np.bool_]) -> Log:
        """The log of the marked events. Sessions and operations left without events go."""
        lengths = np.add.reduceat(keep, self.offsets[:-1], dtype=np.int64)
        alive = lengths > 0
        events = self.events[keep]
        used = np.zeros(len(self.operations), dtype=np.bool_)
        used[events] = True
        return replace(
            self,
            operations=tuple(name for name, is_used in zip(self.operations, used, strict=True) if is_used),
            events=(np.cumsum(used, dtype=np.int32) - 1)[events],
            offsets=offsets_of(lengths[alive]),
            session_ids=self.session_ids.filter(alive),
            users=None if self.users is None else self.users.filter(alive),
            times=None if self.times is None else self.times[keep],
            attributes=self.attributes.filter(alive) if self.attributes.width else self.attributes,
        )


def offsets_of(lengths: NDArray[np.integer]) -> NDArray[np.int64]:
    """Where each run of the given lengths starts, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, dtype=np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def marked(codes: Iterable[int], count: int) -> NDArray[np.bool_]:
    """For each of `count` codes, whether it is one of these."""
    marks = np.zeros(count, np.bool_)
    marks[list(codes)] = True
    return marks


def among(values: NDArray[np.integer], few: Iterable[int]) -> NDArray[np.bool_]:
    """As `np.isin`, which takes several times as long if there are only a few to look for."""
    found = np.zeros(len(values), np.bool_)
    for each in few:
        found |= values == each
    return found


def _as_list(session: Sequence[str]) -> list[str]:
    return session if isinstance(session, list) else list(session)
