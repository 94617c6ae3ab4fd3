"""What reading hands back: the log, and an account of every row."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl

    from taskmine.log import Log


@dataclass(frozen=True)
class RowCounts:
    """read = kept + duplicate + filtered + rejected"""

    read: int
    kept: int
    duplicate: int = 0
    filtered: int = 0
    rejected: int = 0


@dataclass(frozen=True)
class Hint:
    """Something in a log that deserves a look."""

    kind: str
    message: str
    option: str = ""  # The command-line option that acts on it, if any, quoted for a shell.
    drop: tuple[str, ...] = ()  # The recipe rules that would act on it, if any can.
    rename: tuple[str, ...] = ()

    @property
    def advice(self) -> str:
        return self.message + f" Try: {self.option}" * bool(self.option)

    @classmethod
    def with_rules(
        cls, kind: str, message: str, drop: Sequence[str] = (), rename: Sequence[str] = ()
    ) -> Hint:
        flags = [f"--drop {shlex.quote(rule)}" for rule in drop]
        flags += [f"--rename {shlex.quote(rule)}" for rule in rename]
        return cls(kind, message, " ".join(flags), tuple(drop), tuple(rename))


@dataclass(frozen=True)
class Reading:
    log: Log
    rows: RowCounts
    rejections: pl.DataFrame  # Columns: file, line, reason, text.
    format: str
    columns: dict[str, str]  # The column that served each role: operation, session, user, time.
    has_session_ids: bool = True  # False if sessions were cut at pauses, or are whole users or files.
    doubts: tuple[Hint, ...] = ()  # The hints that the log alone does not show.

    @cached_property
    def hints(self) -> tuple[Hint, ...]:
        from taskmine.reading.hints import find_hints

        return self.doubts + find_hints(self.log, self.has_session_ids)
