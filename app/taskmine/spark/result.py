"""A result that says what was sampled and what was counted."""

from dataclasses import dataclass

from taskmine.mining.result import Result
from taskmine.mining.tasks.model import TaskList


@dataclass(frozen=True, kw_only=True)
class Coverage:
    sampled_sessions: int
    sampled_events: int
    seed: int
    counted_sessions: int
    counted_events: int
    candidates: int  # Patterns that were found in the sample and counted in the whole log.


@dataclass(frozen=True, kw_only=True)
class Counted(Result):
    coverage: Coverage


@dataclass(frozen=True, kw_only=True)
class CountedTasks(TaskList, Counted):
    """Its `occurrences` are those in the sample."""
