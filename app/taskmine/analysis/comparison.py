"""Compare two segments, task by task. docs/questions.md explains the method."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

import numpy as np

from taskmine.analysis.contrast import Codes, Sample, contrast
from taskmine.analysis.defining import defined_tasks, on_their_own, sizes_without
from taskmine.analysis.length import check_length
from taskmine.analysis.segments import Segment, listing
from taskmine.analysis.sessions import has_users
from taskmine.analysis.sides import NEITHER, Sides, divide_log
from taskmine.analysis.usage import Usage, presence, totals
from taskmine.analysis.verdicts import ERROR_RATE, Comparison, Side, TaskDifference, Verdict

FEWEST_USERS = 3
FEW_USERS = 10


def compare(usage: Usage, a: Segment, b: Segment | None = None) -> Comparison:
    """Set segment `a` against `b`, or against the rest of the log."""
    return compare_sides(usage, divide_log(usage, a, b))


def compare_each(usage: Usage, pairs: Sequence[tuple[Segment, Segment | None]]) -> list[Comparison]:
    """The comparisons share the error rate."""
    return [compare_sides(usage, divide_log(usage, a, b), comparisons=len(pairs)) for a, b in pairs]


def compare_sides(usage: Usage, sides: Sides, comparisons: int = 1) -> Comparison:
    is_compared = sides.of_session[usage.by_user] != NEITHER
    rows = usage.by_user[is_compared]
    sample, unit = _sample(usage, sides, rows)
    usage = on_their_own(usage, sides.defining)
    counts = usage.counts_by_user if is_compared.all() else usage.counts_by_user[np.flatnonzero(is_compared)]
    holds = presence(counts)
    defines = defined_tasks(usage, sides.defining)
    error_rate = ERROR_RATE / comparisons / max(1, int((~defines).sum()))

    plain = contrast(holds, sample, np.zeros_like(sample.side), error_rate)
    sizes = sizes_without(usage, sides.defining)
    length = check_length(
        counts, sizes._replace(of_session=sizes.of_session[rows]), sample, plain, error_rate
    )
    a, b = (_side(usage, name, sample, rows, side) for side, name in enumerate(sides.names))
    testable = min(a.users, b.users) >= FEWEST_USERS
    rates = totals(holds, sample.side, 2, sample.weight)
    rates /= np.bincount(sample.side, sample.weight)[:, None]
    held = totals(holds, sample.side, 2)

    def row(task: int) -> TaskDifference:
        difference, margin = float(rates[0, task] - rates[1, task]), float(plain.margin[task])
        verdict: Verdict = "unclear"
        if defines[task] or not testable:
            verdict = "defines" if defines[task] else "untested"
        elif abs(difference) > margin + 1e-9:
            verdict = "differs" if length.remains[task] else "length"
        tested = verdict not in ("defines", "untested")
        matched = float(length.matched_difference[task])
        return TaskDifference(
            task=task,
            operations=usage.tasks[task].operations,
            verdict=verdict,
            differs=verdict == "differs",
            rate_a=float(rates[0, task]),
            rate_b=float(rates[1, task]),
            sessions_a=int(held[0, task]),
            sessions_b=int(held[1, task]),
            difference=difference,
            low=max(-1.0, difference - margin) if tested else None,
            high=min(1.0, difference + margin) if tested else None,
            matched_difference=matched if tested and not np.isnan(matched) else None,
        )

    tasks = sorted(map(row, range(len(usage.tasks))), key=lambda t: (t.verdict == "defines", -t.difference))
    return Comparison(
        a=a,
        b=b,
        unit=unit,
        tasks=tuple(tasks),
        notes=(*sides.notes, *_notes(a, b, unit, sides.defining, bool(defines.any()))),
    )


def _sample(usage: Usage, sides: Sides, rows: Codes) -> tuple[Sample, Literal["user", "session"]]:
    side, user = sides.of_session[rows].astype(np.int64), usage.users[rows]
    alone = not usage.users.any()
    unit: Literal["user", "session"] = "session" if alone or not has_users(usage.log) else "user"
    user = np.arange(len(rows)) if unit == "session" else (np.cumsum(np.bincount(user) > 0) - 1)[user]
    # Weights that depended on the side would tilt a small side towards heavy users, who reach it more often.
    # Only when every user is on both sides is it safe, and better, to give each a whole unit on each.
    group = 2 * user + side if sides.paired else user
    return Sample(side, user, 1 / np.bincount(group)[group]), unit


def _side(usage: Usage, name: str, sample: Sample, rows: Codes, side: int) -> Side:
    here = sample.side == side
    return Side(
        name=name,
        sessions=int(here.sum()),
        users=int(np.count_nonzero(np.bincount(sample.user[here]))),
        median_length=float(np.median(usage.log.lengths[rows[here]])),
    )


def _notes(a: Side, b: Side, unit: str, defining: tuple[str, ...], in_a_task: bool) -> list[str]:
    notes = []
    if unit == "session":
        notes.append(
            "The log does not tell several users apart, so each session counts as independent. "
            "If a few people made most of the sessions, the result describes only them."
        )
    small = min(a, b, key=lambda side: side.users)
    count = f"“{small.name}” has only {small.users} {unit}{'s' * (small.users > 1)}"
    if small.users < FEWEST_USERS:
        notes.append(f"{count}: too few to tell a difference from personal habit, so nothing was tested.")
    elif small.users < FEW_USERS:
        notes.append(f"{count}, so only a very large difference can show.")
    if defining:
        fate = (
            "A task with such a step would explain itself, so it is shown but not tested."
            if in_a_task
            else "No task has that among its usual steps, so none explains itself."
        )
        notes.append(f"The sides are told apart by {listing(defining)}. {fate}")
    return notes
