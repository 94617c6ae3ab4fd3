"""Seeded logs with known tasks planted in noise."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from taskmine.log import Log

HEARTBEAT = "heartbeat"


@dataclass(frozen=True, kw_only=True)
class Shape:
    sessions: int = 3_000
    operations: int = 600
    tasks: int = 30
    sizes: tuple[int, int] = (3, 7)
    performances: float = 3  # In an average session. 0 means exactly one.
    noise: float = 3  # Events between two performances, on average.
    zipf: float = 1.0  # The exponent of the noise's popularity. Noise draws on the tasks' operations too.
    skew: float = 0.7  # The exponent of the tasks' popularity.
    disorder: float = 100  # How many places a step tends to stray from the usual order.
    outliers: float = 0.05  # The chance of one between two steps.
    repeats: float = 0.2  # The chance that a step is done again at once,
    returns: float = 0.05  # and that an earlier step is.
    pool: int = 0  # If set, tasks draw their steps from only so many operations.
    optional: int = 0  # Further steps per task: alternately in 75% and in 30% of its performances.
    follows: float = 0  # The chance that a task is followed directly by its own usual successor.
    heartbeat: int = 0  # If set, every nth event is a heartbeat.
    one_stream: bool = False


SHAPES = {
    "the paper's": Shape(sessions=10_000, operations=1_497),
    "very noisy": Shape(noise=20, outliers=0.15),
    "long sessions": Shape(sessions=100, performances=100),
    "few sessions": Shape(sessions=40, performances=6, tasks=12),
    "one task a session": Shape(performances=0, noise=0),
    "one stream": Shape(one_stream=True),
    "a heartbeat": Shape(heartbeat=3),
    "shared operations": Shape(pool=45),
    "optional steps": Shape(optional=3),
    "two-operation tasks": Shape(sizes=(2, 3)),
    "long routines": Shape(sessions=600, tasks=8, sizes=(20, 64), disorder=0.3),
    "long, in any order": Shape(sessions=600, tasks=8, sizes=(20, 64)),
    "rare tasks": Shape(skew=1.5),
    "no noise": Shape(noise=0, outliers=0, disorder=0, one_stream=True),
    "tasks in chains": Shape(follows=0.5, disorder=1),
}


class Planted(NamedTuple):
    log: Log
    tasks: list[frozenset[str]]  # Each one's operations: those in at least half of its performances.


def plant(shape: Shape, seed: int) -> Planted:
    generator = _Generator(shape, np.random.default_rng(seed))
    sessions = [generator.session() for _ in range(shape.sessions)]
    if shape.one_stream:
        sessions = [[event for session in sessions for event in session]]
    if shape.heartbeat:
        sessions = [_with_heartbeat(session, shape.heartbeat) for session in sessions]
    tasks = [frozenset(step for step, chance in task.items() if chance >= 0.5) for task in generator.tasks]
    return Planted(Log.from_sessions(sessions), tasks)


def shuffled(log: Log, seed: int) -> Log:
    """The same sessions' lengths and the same events, dealt at random."""
    return replace(log, events=np.random.default_rng(seed).permutation(log.events))


class _Generator:
    def __init__(self, shape: Shape, random: np.random.Generator) -> None:
        self.shape, self.random = shape, random
        self.names = [f"op{_letters(number)}" for number in random.permutation(shape.operations)]
        self.noise_odds = _zipf(shape.operations, shape.zipf)
        self.task_odds = _zipf(shape.tasks, shape.skew)
        unused = random.permutation(self.names).tolist()
        self.tasks: list[dict[str, float]] = []
        while len(self.tasks) < shape.tasks:
            size = random.integers(shape.sizes[0], shape.sizes[1] + 1)
            chances = random.permutation(
                [1.0] * size + [(0.75, 0.3)[nth % 2] for nth in range(shape.optional)]
            )
            if shape.pool:
                steps = random.choice(unused[: shape.pool], len(chances), replace=False).tolist()
            else:
                steps = [unused.pop() for _ in chances]
            # A task that lies wholly within another would rightly be listed as its variant.
            if not any(set(steps) <= set(task) or set(task) <= set(steps) for task in self.tasks):
                self.tasks.append(dict(zip(steps, chances.tolist(), strict=True)))

    def session(self) -> list[str]:
        shape, random = self.shape, self.random
        events = self._noise(random.poisson(shape.noise / 2))
        for _ in range(1 + random.poisson(max(shape.performances - 1, 0))):
            task = int(self.task_odds.searchsorted(random.random()))
            events += self._perform(self.tasks[task])
            if random.random() < shape.follows:
                events += self._perform(self.tasks[(task + 7) % shape.tasks])
            events += self._noise(random.geometric(1 / (1 + shape.noise)) - 1)
        return events

    def _perform(self, task: dict[str, float]) -> list[str]:
        shape, random = self.shape, self.random
        steps = [step for step, chance in task.items() if random.random() < chance]
        order = np.argsort(np.arange(len(steps)) + random.normal(0, shape.disorder, len(steps)))
        events: list[str] = []
        for nth, index in enumerate(order):
            if nth and random.random() < shape.outliers:
                events += self._noise(1)
            if nth and random.random() < shape.returns:
                events.append(steps[order[random.integers(nth)]])
            events += [steps[index]] * random.geometric(1 - shape.repeats)
        return events

    def _noise(self, count: int) -> list[str]:
        return [self.names[rank] for rank in self.noise_odds.searchsorted(self.random.random(count))]


def _zipf(count: int, exponent: float) -> np.ndarray:
    """Cumulative odds."""
    weights = np.cumsum(1 / np.arange(1, count + 1) ** exponent)
    return weights / weights[-1]


def _letters(number: int) -> str:
    """A name with digits would look as if it carried an id."""
    return "".join(chr(ord("A") + int(digit)) for digit in str(number))


def _with_heartbeat(events: list[str], period: int) -> list[str]:
    beaten = []
    for nth, event in enumerate(events, 1):
        beaten += [event] if nth % (period - 1) else [event, HEARTBEAT]
    return beaten
