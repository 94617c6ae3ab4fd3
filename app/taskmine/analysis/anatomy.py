"""How a task is carried out: its orders, repeats, duration, interruptions and neighbours."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from taskmine.log import Log, marked, offsets_of
from taskmine.mining.tasks.model import Occurrences

SAMPLED_OCCURRENCES = 2_000
NEARLY_ALWAYS = 0.9
SOMETIMES = 0.05
LISTED = 5
_ABSENT = np.iinfo(np.int64).max


@dataclass(frozen=True)
class Order:
    steps: list[str]  # By first appearance.
    share: float


@dataclass(frozen=True)
class Precedence:
    first: str
    then: str
    share: float  # Of the occurrences that hold both.


@dataclass(frozen=True)
class Repeat:
    operation: str
    share: float  # Of the occurrences that hold it, those that hold it more than once.
    mean: float


@dataclass(frozen=True)
class Interruption:
    operation: str
    share: float


@dataclass(frozen=True)
class Neighbour:
    task: int  # Its position in the task list.
    share: float


@dataclass(frozen=True)
class Anatomy:
    examined: int  # Occurrences: all of them, or a seeded sample.
    orders: list[Order]
    stages: list[list[str]]  # Each step stands after all that nearly always precede it.
    precedences: list[Precedence]  # Without those that follow from the others.
    repeats: list[Repeat]
    seconds: list[float] | None  # The duration's quartiles.
    interruptions: list[Interruption]
    before: list[Neighbour]
    after: list[Neighbour]


def anatomy(
    log: Log, occurrences: Occurrences, own: NDArray[np.intp], steps: Sequence[str], expected: Collection[str]
) -> Anatomy:
    """Describe the occurrences at the indexes `own`. Operations in `expected` are no interruption."""
    if len(own) > SAMPLED_OCCURRENCES:
        own = np.sort(np.random.default_rng(0).choice(own, SAMPLED_OCCURRENCES, replace=False))
    start, stop = occurrences.start[own], occurrences.stop[own]
    owner, codes = events_within(log.events, start, stop)
    column_of = np.full(len(log.operations), -1)
    column_of[[log.code_of[name] for name in steps]] = np.arange(len(steps))
    places = np.flatnonzero(column_of[codes] >= 0)
    cells = owner[places] * len(steps) + column_of[codes[places]]
    counts = np.bincount(cells, minlength=len(own) * len(steps)).reshape(len(own), len(steps))
    firsts = np.full(counts.shape, _ABSENT)
    np.minimum.at(firsts.reshape(-1), cells, places)
    stages, precedences = _soft_order(firsts, steps)
    durations = None if log.times is None else (log.times[stop - 1] - log.times[start]) / 1e6
    strangers = ~marks(log, {*steps, *expected})[codes]
    return Anatomy(
        examined=len(own),
        orders=_orders(firsts, steps),
        stages=stages,
        precedences=precedences,
        repeats=_repeats(counts, steps),
        seconds=None if durations is None else np.percentile(durations, [25, 50, 75]).tolist(),
        interruptions=_interruptions(log, owner[strangers], codes[strangers], len(own)),
        before=_neighbours(log, occurrences, own, -1),
        after=_neighbours(log, occurrences, own, +1),
    )


def events_within(
    events: NDArray[np.integer], start: NDArray[np.int64], stop: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.integer]]:
    """Every event of the stretches: which stretch it is in, and its operation."""
    lengths = stop - start
    owner = np.repeat(np.arange(len(start)), lengths)
    return owner, events[np.arange(len(owner)) + (start - offsets_of(lengths)[:-1])[owner]]


def marks(log: Log, operations: Collection[str]) -> NDArray[np.bool_]:
    """Per operation code, whether it is one of these."""
    return marked((log.code_of[name] for name in operations), len(log.operations))


def _orders(firsts: NDArray[np.int64], steps: Sequence[str]) -> list[Order]:
    held = (firsts != _ABSENT).sum(axis=1).tolist()
    orders = Counter(tuple(row[:n]) for row, n in zip(np.argsort(firsts).tolist(), held, strict=True))
    return [
        Order([steps[step] for step in order], n / len(firsts)) for order, n in orders.most_common(LISTED)
    ]


def _soft_order(firsts: NDArray[np.int64], steps: Sequence[str]) -> tuple[list[list[str]], list[Precedence]]:
    held = firsts != _ABSENT
    ahead = np.array([((column[:, None] < firsts) & held).sum(axis=0) for column in firsts.T])
    share = ahead / np.maximum(ahead + ahead.T, 1)
    # Majorities can form a cycle, so keep only those that agree with one overall order.
    order = np.argsort(share.sum(axis=0), kind="stable")
    share = share[np.ix_(order, order)]
    precedes = np.triu(share >= NEARLY_ALWAYS)
    implied = np.zeros_like(precedes)
    stage = np.zeros(len(steps), np.int64)
    for step in range(len(steps)):
        earlier = precedes[:, step]
        implied[:, step] = (precedes | implied)[:, earlier].any(axis=1)
        stage[step] = stage[earlier].max(initial=-1) + 1
    names = [steps[step] for step in order]
    stages = [[names[step] for step in np.flatnonzero(stage == level)] for level in range(stage.max() + 1)]
    return stages, [
        Precedence(names[a], names[b], float(share[a, b])) for a, b in np.argwhere(precedes & ~implied)
    ]


def _repeats(counts: NDArray[np.int64], steps: Sequence[str]) -> list[Repeat]:
    holding = np.maximum((counts > 0).sum(axis=0), 1)
    shares, means = (counts > 1).sum(axis=0) / holding, counts.sum(axis=0) / holding
    commonest = np.argsort(-shares, kind="stable")[:LISTED]
    return [
        Repeat(steps[step], float(shares[step]), float(means[step]))
        for step in commonest
        if shares[step] >= SOMETIMES
    ]


def _interruptions(
    log: Log, owner: NDArray[np.int64], codes: NDArray[np.integer], total: int
) -> list[Interruption]:
    once_each = np.unique(owner * len(log.operations) + codes) % len(log.operations)
    commonest = Counter(once_each.tolist()).most_common(LISTED)
    return [Interruption(log.operations[code], n / total) for code, n in commonest]


def _neighbours(log: Log, occurrences: Occurrences, own: NDArray[np.intp], side: int) -> list[Neighbour]:
    inner = own[(own + side >= 0) & (own + side < len(occurrences.task))]
    here, there = np.searchsorted(
        log.offsets, occurrences.start[np.array([inner, inner + side])], side="right"
    )
    commonest = Counter(occurrences.task[inner + side][here == there].tolist()).most_common(LISTED)
    return [Neighbour(task, n / len(own)) for task, n in commonest]
