"""Write the sessions: performances of tasks, shuffled among stray events."""

from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
import polars as pl
from numpy.typing import NDArray

from taskmine.demo.names import stray_operations
from taskmine.demo.people import Visits, draw_visits
from taskmine.demo.tasks import GROUPS, PUBLISH, TASKS, PlantedTask
from taskmine.errors import InputError
from taskmine.log import Log, offsets_of

FIRST_DAY = datetime(2026, 1, 5, tzinfo=UTC)
STRAY = -1  # Stands for an operation that is drawn afresh each time it is used.
STRAY_EVENTS_PER_SESSION = 18.3
SLIP_CHANCE = 0.06  # Of a stray event between two steps.
SKIP_CHANCE = 0.04  # Of a performance that leaves a step out.
# Sessions pick from this many performances of each task, which keeps a million sessions to array work.
PERFORMANCES_PER_TASK = 400


@dataclass(frozen=True)
class PlantedLog:
    log: Log
    performed: NDArray[np.int32]  # How often each session (row) set about each of TASKS (column).
    groups: pl.Series  # Each session's user's group.
    early: NDArray[np.bool_]
    published: NDArray[np.bool_]


def photo_editor_log(sessions: int = 10_000, seed: int = 2017) -> Log:
    """A synthetic log with the shape of the one that the paper studied."""
    return planted_log(sessions, seed).log


def planted_log(sessions: int = 10_000, seed: int = 2017) -> PlantedLog:
    """The same log, with what went into it."""
    if sessions < 1:
        raise InputError("The demo log needs at least one session.")
    random = np.random.default_rng(seed)
    visits = draw_visits(sessions, random)
    strays = stray_operations()
    names = sorted([*strays, PUBLISH])
    code_of = {name: code for code, name in enumerate(names)}

    busyness = random.lognormal(0, 0.55, sessions)
    performed = np.empty((sessions, len(TASKS)), dtype=np.int32)
    for column, task in enumerate(TASKS):
        performed[:, column] = random.poisson(visits.rate_of(task) * busyness)
    stray_counts = 1 + random.poisson((STRAY_EVENTS_PER_SESSION - 1) * busyness)

    events, offsets = _lay_out(performed, stray_counts, visits.published, code_of, random)
    is_stray = events == STRAY
    events[is_stray] = _draw_strays([code_of[name] for name in strays], int(is_stray.sum()), random)
    used = np.zeros(len(names), dtype=np.bool_)
    used[events] = True
    log = Log(
        operations=tuple(name for name, is_used in zip(names, used, strict=True) if is_used),
        events=events if used.all() else (np.cumsum(used, dtype=np.int32) - 1)[events],
        offsets=offsets,
        session_ids=pl.int_range(1, sessions + 1, eager=True).cast(pl.String),
        users="u" + pl.Series(visits.user + 1).cast(pl.String).str.zfill(4),
        times=_times(visits, offsets, random),
        attributes=visits.attributes,
    )
    return PlantedLog(log, performed, pl.Series(GROUPS).gather(visits.group), visits.early, visits.published)


def _perform(task: PlantedTask, code_of: dict[str, int], random: np.random.Generator) -> list[int]:
    """One way through a task: in a loose order, with repeats, loops and slips."""
    order = np.argsort(np.arange(len(task.steps)) + random.normal(0, task.disorder, len(task.steps)))
    steps = [task.steps[index] for index in order]
    if random.random() < SKIP_CHANCE:
        steps.pop(random.integers(len(steps)))
    if len(task.repeated) > 1 and random.random() < 0.25:
        steps += task.repeated
    codes: list[int] = []
    for step in steps:
        if codes and random.random() < SLIP_CHANCE:
            codes.append(STRAY)
        codes += [code_of[step]] * (random.geometric(0.65) if step in task.repeated else 1)
    return codes


def _lay_out(
    performed: NDArray[np.int32],
    stray_counts: NDArray[np.int64],
    published: NDArray[np.bool_],
    code_of: dict[str, int],
    random: np.random.Generator,
) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """Each session's pieces in random order, with Publish last, as flat events and session offsets."""
    pieces = [_perform(task, code_of, random) for task in TASKS for _ in range(PERFORMANCES_PER_TASK)]
    stray_piece, publish_piece = len(pieces), len(pieces) + 1
    pieces += [[STRAY], [code_of[PUBLISH]]]
    piece_lengths = np.array([len(piece) for piece in pieces], dtype=np.int32)
    piece_starts = offsets_of(piece_lengths)

    rows = np.arange(len(performed), dtype=np.int64)
    task_sessions = np.repeat(rows, performed.sum(axis=1))
    tasks = np.repeat(np.tile(np.arange(len(TASKS), dtype=np.int32), len(rows)), performed.ravel())
    performances = tasks * PERFORMANCES_PER_TASK + random.integers(PERFORMANCES_PER_TASK, size=len(tasks))
    # One sort of packed keys (session, random place, piece) shuffles every session at once.
    keys = np.concatenate(
        [task_sessions << 32 | performances, np.repeat(rows << 32 | stray_piece, stray_counts)]
    )
    keys |= random.integers(0xFFFF, size=len(keys), dtype=np.uint32) << 16
    keys = np.concatenate([keys, rows[published] << 32 | 0xFFFF << 16 | publish_piece])
    keys.sort()
    chosen = keys.astype(np.uint16)

    lengths = piece_lengths[chosen]
    starts = offsets_of(lengths)
    sources = np.repeat((piece_starts[chosen] - starts[:-1]).astype(np.int32), lengths)
    sources += np.arange(len(sources), dtype=np.int32)
    events = np.concatenate(pieces).astype(np.int32)[sources]
    return events, starts[offsets_of(performed.sum(axis=1) + stray_counts + published)]


def _draw_strays(codes: list[int], count: int, random: np.random.Generator) -> NDArray[np.int32]:
    """Operations with a long-tailed popularity, given commonest first."""
    weights = 1 / (np.arange(len(codes)) + 4.0) ** 1.05
    urn = np.repeat(np.array(codes, dtype=np.int32), np.rint(8 * weights / weights[-1]).astype(np.int64))
    return urn[random.integers(len(urn), size=count, dtype=np.int32)]


def _times(visits: Visits, offsets: NDArray[np.int64], random: np.random.Generator) -> NDArray[np.int64]:
    milliseconds = 400 + 9000 * random.standard_exponential(offsets[-1], dtype=np.float32)
    times = np.cumsum(milliseconds.astype(np.int32), dtype=np.int64)
    times *= 1000
    starts = int(FIRST_DAY.timestamp()) * 1_000_000 + (visits.day * 86_400).astype(np.int64) * 1_000_000
    times += np.repeat(starts - times[offsets[:-1]], np.diff(offsets))
    return times
