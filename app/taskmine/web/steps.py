"""A stretch of a session as it is drawn: repeats as one step, and what is long as a fold."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from taskmine.log import marked

CONTEXT_LETTERS = 36  # About what fits on one line before the opening bar.
LONGEST_GAP_STEPS = 3
UNFOLDED_STEPS = 60

Place = Literal["before", "inside", "after"]  # Relative to the window.


@dataclass(slots=True)  # A page has a thousand, and frozen ones take three times as long to make.
class Step:
    name: str
    count: int
    role: Literal[
        "member", "outlier", "background", "stray", "other"
    ]  # A stray is a member outside the window.


@dataclass(frozen=True)
class Fold:
    start: int
    stop: int
    place: Place
    role: Literal["fold", "gap"] = "fold"  # A gap holds no member.


@dataclass(frozen=True)
class Excerpt:
    """A window and a little on either side."""

    before: list[Step | Fold]
    inside: list[Step | Fold]
    after: list[Step | Fold]


@dataclass(frozen=True)
class Marker:
    """Draws stretches of one log's sessions, marking one pattern's members."""

    operations: tuple[str, ...]
    members: frozenset[int] = frozenset()
    background: frozenset[int] = frozenset()

    @cached_property
    def is_expected(self) -> NDArray[np.bool_]:
        """Per operation: whether it is a member or background, and so no outlier."""
        return marked(self.members | self.background, len(self.operations))

    @cached_property
    def _is_member(self) -> NDArray[np.bool_]:
        return marked(self.members, len(self.operations))

    def excerpt(self, events: NDArray[np.integer], start: int, stop: int) -> Excerpt:
        letters = max(len(self.operations[code]) for code in events[max(start - 2, 0) : start + 1].tolist())
        context = min(max(CONTEXT_LETTERS // (letters + 2), 1), 3)
        return Excerpt(
            self.unfold(events, 0, start, "before", context),
            self._window(events, start, stop),
            self.unfold(events, stop, len(events), "after", context),
        )

    def unfold(
        self, events: NDArray[np.integer], start: int, stop: int, place: Place, most: int = UNFOLDED_STEPS
    ) -> list[Step | Fold]:
        """The steps nearest to the opening bar, and a fold for any others."""
        if start >= stop:
            return []
        edges = _run_edges(events, start, min(stop, len(events)), most + 2, from_end=place == "before")
        if len(edges) - 1 <= most + 1:
            return self._steps(events, edges, place)
        if place == "before":
            return [
                Fold(start, int(edges[-most - 1]), place),
                *self._steps(events, edges[-most - 1 :], place),
            ]
        return [
            *self._steps(events, edges[: most + 1], place),
            Fold(int(edges[most]), min(stop, len(events)), place),
        ]

    def _window(self, events: NDArray[np.integer], start: int, stop: int) -> list[Step | Fold]:
        edges = _run_edges(events, start, stop, stop - start)
        member_runs = np.flatnonzero(self._is_member[events[edges[:-1]]])
        most = min(max(16, 2 * len(self.members)), 70)
        pieces: list[Step | Fold] = []
        drawn = 0  # How many runs the pieces cover.
        for run in member_runs[:most].tolist():
            if len(pieces) >= most:
                break
            if run - drawn > LONGEST_GAP_STEPS:
                pieces.append(Fold(int(edges[drawn]), int(edges[run]), "inside", "gap"))
                drawn = run
            pieces += self._steps(events, edges[drawn : run + 2], "inside")
            drawn = run + 1
        return pieces + self.unfold(events, int(edges[drawn]), stop, "inside", 2)

    def _steps(
        self, events: NDArray[np.integer], edges: NDArray[np.int64], place: Place
    ) -> list[Step | Fold]:
        codes, counts = events[edges[:-1]].tolist(), (edges[1:] - edges[:-1]).tolist()
        return [self._step(code, count, place) for code, count in zip(codes, counts, strict=True)]

    def _step(self, code: int, count: int, place: Place) -> Step:
        name = self.operations[code]
        if code in self.members:
            return Step(name, count, "member" if place == "inside" else "stray")
        if code in self.background:
            return Step(name, count, "background")
        return Step(name, count, "outlier" if place == "inside" else "other")


def _run_edges(
    events: NDArray[np.integer], start: int, stop: int, enough: int, *, from_end: bool = False
) -> NDArray[np.int64]:
    """Where each run of one operation starts, then where the last stops. It may end after `enough` runs."""
    if start >= stop:
        return np.array([start])
    reach = 20 * enough  # Nearly always far enough, which spares a scan of a very long session.
    low, high = (max(stop - reach, start), stop) if from_end else (start, min(start + reach, stop))
    changes = np.flatnonzero(events[low + 1 : high] != events[low : high - 1]) + low + 1
    if len(changes) < enough and high - low < stop - start:
        return _run_edges(events, start, stop, reach, from_end=from_end)
    return np.concatenate(([low], changes, [high]))
