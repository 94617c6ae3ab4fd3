"""What a method hands back."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Pattern:
    rank: int
    operations: tuple[str, ...]  # Sorted for a set, in order for a sequence.
    score: float
    support: int  # Sessions that hold it.


@dataclass(frozen=True, kw_only=True)
class Result:
    method: str
    patterns: Sequence[Pattern]
    sessions: int  # In the log that was mined.
    min_support: int | None = None  # The threshold that was used, in sessions.
    complete: bool = True  # False if the budget ran out.
    notes: tuple[str, ...] = ()  # Sentences to show wherever the result is shown.
