"""How a set of operations that someone types in fares as a task."""

import math
from collections.abc import Iterable

import numpy as np

from taskmine.errors import InputError, LimitError
from taskmine.log import Log
from taskmine.mining.tasks.book import book_of
from taskmine.mining.tasks.chance import LEAST_LIFT, chance_of
from taskmine.mining.tasks.folding import likeness
from taskmine.mining.tasks.forms import FEWEST_OCCURRENCES, MOST_STEPS, loose_code
from taskmine.mining.tasks.locating import mask_of
from taskmine.mining.tasks.model import Explanation, TaskList
from taskmine.mining.tasks.parsing import parse_in_threads
from taskmine.mining.tasks.stream import counts_in, runs_of, sample_of

SAMPLE = 500_000  # Events. A page is waiting, so a larger log's figures are estimated.
SLACK = 0.1
GENEROUS_BITS = (
    12.0  # Per event: enough for any stretch with few outliers to count, however common its steps.
)


def explain(log: Log, task_list: TaskList, operations: Iterable[str]) -> Explanation:
    names = tuple(sorted(set(operations)))
    if len(names) < 2:
        raise InputError("A task has at least two different operations.")
    if len(names) > MOST_STEPS:
        raise LimitError(f"A task has at most {MOST_STEPS} operations.")
    for index, task in enumerate(task_list.patterns):
        if task.operations == names:
            reason = f"It is listed, at rank {task.rank}."
            return Explanation(
                operations=names,
                score=task.score,
                occurrences=task.occurrences,
                lift=task.lift,
                reason=reason,
                related=index,
            )
    if unknown := [name for name in names if name not in log.code_of]:
        reason = f"The log has no operation named {unknown[0]!r:.80}."
        return Explanation(operations=names, score=0, occurrences=0, lift=0, reason=reason)
    background = set(task_list.background)
    score, occurrences, lift = _measure(log, names, background - set(names))
    if set_aside := sorted(background.intersection(names)):
        reason, related = f"{set_aside[0]!r:.80} is treated as background, so it is kept out of tasks.", None
    else:
        reason, related = _reason(task_list, names, occurrences, lift)
    return Explanation(
        operations=names,
        score=round(score, 1),
        occurrences=occurrences,
        lift=round(lift, 2),
        reason=reason,
        related=related,
        estimated=len(log.events) > SAMPLE,
    )


def _measure(log: Log, names: tuple[str, ...], background: set[str]) -> tuple[float, int, float]:
    """The bits saved, occurrences and lift of stretches that hold all of the set, with no rival task."""
    events, offsets = sample_of(log, SAMPLE)
    stream = runs_of(events, offsets, mask_of(log, background)).stream
    members = [log.code_of[name] for name in names]
    code = loose_code(members, np.full(len(names), GENEROUS_BITS), 0, SLACK)
    code.steps["absent_bits"] = 1e6
    code.steps["repeat_bits"] = GENEROUS_BITS - 1  # Or one long occurrence would swallow the next.
    book = book_of([code], len(log.operations))
    found = parse_in_threads(stream, book)
    if not len(found.form):
        return 0.0, 0, 0.0
    counts = counts_in(stream, len(log.operations))
    plain_bits = np.log2(counts.sum() / counts[members]).sum()
    spelling = GENEROUS_BITS * len(names) - np.minimum(found.saved, GENEROUS_BITS * len(names))
    saved = np.maximum(plain_bits - math.log2(counts.sum() / len(found.form)) - spelling, 0).sum()
    scale = len(log.events) / len(events)
    return (
        float(saved * scale),
        round(len(found.form) * scale),
        chance_of(stream, book, habits=False).lift([0]),
    )


def _reason(
    task_list: TaskList, names: tuple[str, ...], occurrences: int, lift: float
) -> tuple[str, int | None]:
    tasks, typed = task_list.patterns, set(names)
    closest = sorted(range(len(tasks)), key=lambda index: -likeness(typed, set(tasks[index].operations)))
    for index in closest:
        if any(variant.operations == names for variant in tasks[index].variants):
            return f"It is folded, as a variant, under the task at rank {tasks[index].rank}.", index
    if occurrences < FEWEST_OCCURRENCES:
        return (
            f"Its operations come together fewer than {FEWEST_OCCURRENCES} times, too seldom for a task.",
            None,
        )
    for index in closest:
        if typed <= {*tasks[index].operations, *tasks[index].optional}:
            return f"It is part of the task at rank {tasks[index].rank}.", index
    if lift < LEAST_LIFT:
        return "Its operations come together about as often as they would by chance, or less.", None
    if closest and len(typed.intersection(tasks[closest[0]].operations)) >= 2:
        return (
            f"The task at rank {tasks[closest[0]].rank} explains much of it, and the rest adds too little.",
            closest[0],
        )
    return "It beats chance, but saves too little beyond the listed tasks to earn an entry.", None
