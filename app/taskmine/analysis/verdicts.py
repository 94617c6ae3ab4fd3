"""What a comparison hands back, and its wording."""

from dataclasses import dataclass
from typing import Literal

# The chance that a comparison flags any task at all when the sides are alike.
ERROR_RATE = 0.05

Verdict = Literal["differs", "length", "unclear", "defines", "untested"]
VERDICTS: dict[Verdict, str] = {
    "differs": "Differs",
    "length": "May be overall activity",
    "unclear": "No clear difference",
    "defines": "Defines the segment",
    "untested": "Too few users",
}
CAUTION = "A difference is an association. It does not show that either thing causes the other."


@dataclass(frozen=True, kw_only=True)
class Side:
    name: str
    sessions: int
    users: int  # Independent units: sessions, if the log names no users.
    median_length: float  # In events.


@dataclass(frozen=True, kw_only=True)
class TaskDifference:
    task: int  # Its index in the task list.
    operations: tuple[str, ...]
    verdict: Verdict
    differs: bool
    rate_a: float  # The share of sessions that hold the task, with every user counting equally.
    rate_b: float
    sessions_a: int
    sessions_b: int
    difference: float
    low: float | None  # With 95% confidence, all the tasks' intervals hold at once.
    high: float | None
    matched_difference: float | None  # Between sessions of like length, if there are enough.


@dataclass(frozen=True, kw_only=True)
class Comparison:
    a: Side
    b: Side
    unit: Literal["user", "session"]
    tasks: tuple[TaskDifference, ...]  # From most typical of A to most typical of B.
    notes: tuple[str, ...] = ()
    error_rate: float = ERROR_RATE
