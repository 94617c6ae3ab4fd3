"""What the task list hands back."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from taskmine.mining.result import Pattern, Result


@dataclass(frozen=True)
class Variant:
    """Another form of a task, folded under its entry."""

    operations: tuple[str, ...]
    occurrences: int


@dataclass(frozen=True)
class StoredForm:
    """What was learnt about one form of a task. `locate` needs it; readers of the list do not."""

    operations: tuple[str, ...]  # In the usual order.
    steps: tuple[tuple[float, ...], ...]  # For each, the rest of its `forms.STEP` record.
    name_bits: float
    outlier_bits: float
    strictness: int

    @property
    def noise_bits(self) -> list[float]:
        return [step[1] for step in self.steps]


@dataclass(frozen=True, kw_only=True)
class Task(Pattern):
    """An entry of the task list. Its `operations` are those in at least half of its occurrences."""

    steps: tuple[str, ...] = ()  # The operations, which are sorted by name, in their usual order.
    optional: tuple[str, ...] = ()  # Its other steps, commonest first.
    occurrences: int
    sessions: int  # Those with an occurrence. `support` counts those that hold the operations anywhere.
    users: int | None = None  # None if the log names no users.
    share: float  # Of the log's events, those that its occurrences explain.
    lift: float  # How many times as often as by chance its operations come together.
    cohesion: float | None  # None if no session holds all of its operations.
    tentative: bool = False  # Too few occurrences to rule out chance.
    habit: bool = False  # Which operation tends to follow which would alone explain it.
    variants: tuple[Variant, ...] = ()
    forms: tuple[StoredForm, ...] = field(default=(), repr=False)

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Task:
        """The inverse of `dataclasses.asdict`, also after a trip through JSON."""
        fields = _with_tuples(values)
        fields["variants"] = tuple(Variant(**variant) for variant in fields.get("variants", ()))
        fields["forms"] = tuple(StoredForm(**form) for form in fields.get("forms", ()))
        return cls(**fields)


def _with_tuples(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _with_tuples(item) for key, item in value.items()}
    return tuple(map(_with_tuples, value)) if isinstance(value, list | tuple) else value


class Occurrences(NamedTuple):
    """Stretches `log.events[start:stop]`: sorted, never overlapping and never across sessions."""

    task: NDArray[np.int32]  # Indexes into the list of tasks.
    start: NDArray[np.int64]
    stop: NDArray[np.int64]

    @classmethod
    def none(cls) -> Occurrences:
        return cls(np.empty(0, np.int32), np.empty(0, np.int64), np.empty(0, np.int64))


@dataclass(frozen=True, kw_only=True)
class TaskList(Result):
    patterns: Sequence[Task]
    background: tuple[str, ...] = ()  # Operations that come regardless of the task at hand.
    explained: float = 0.0  # The share of the log's events that the tasks explain.
    occurrences: Occurrences = field(default_factory=Occurrences.none, repr=False, compare=False)


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """How a typed-in set of operations fares as a task."""

    operations: tuple[str, ...]
    score: float
    occurrences: int
    lift: float
    reason: str  # One sentence on why it is or is not listed.
    related: int | None = None  # The index of the entry that the reason names.
    estimated: bool = False  # Whether the figures are scaled up from a sample of the log.
