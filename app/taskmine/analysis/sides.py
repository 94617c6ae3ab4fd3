"""From two segments to the two sides of a fair comparison."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from taskmine.analysis import sessions
from taskmine.analysis.defining import Mask, marker
from taskmine.analysis.segments import Segment
from taskmine.analysis.usage import Usage
from taskmine.errors import InputError, LimitError
from taskmine.log import Log

NEITHER = -1
MAX_VALUES = 50


@dataclass(frozen=True, eq=False)
class Sides:
    of_session: NDArray[np.int8]  # 0, 1 or NEITHER.
    names: tuple[str, str]
    paired: bool = False  # Every user is on both sides.
    defining: tuple[str, ...] = ()  # The operations that decide a session's side.
    notes: tuple[str, ...] = ()


def divide_log(usage: Usage, a: Segment, b: Segment | None = None) -> Sides:
    log, notes = usage.log, []
    b = a.opposite() if b is None else b
    in_a = a.select(log)
    in_b = ~in_a if b is None else b.select(log)
    names = side_names(a, b)
    _require_sessions(in_a, in_b, names, "")

    if shared := int((in_a & in_b).sum()):
        only_a, only_b = in_a & ~in_b, in_b & ~in_a
        if not (only_a.any() or only_b.any()):
            raise InputError("The two segments hold the same sessions, so there is nothing to compare.")
        fate = "are left out" if only_a.any() and only_b.any() else "count only for the smaller one"
        notes.append(f"The {shared:,} sessions that are in both segments {fate}.")
        in_a, in_b = (only_a if only_a.any() else in_a), (only_b if only_b.any() else in_b)

    # Early against late should show how people change, and not who stays.
    paired = b is not None and _follows(a, b)
    if paired:
        both = stayed(usage, in_a, in_b)
        if gone := len(np.unique(usage.users[(in_a | in_b) & ~both])):
            notes.append(
                f"Each user is compared with themselves, which leaves out {gone:,} seen on one side only."
            )
        in_a, in_b = in_a & both, in_b & both
        _require_sessions(in_a, in_b, names, " whose user is in the other segment too")

    named = [name for segment in (a, b) if segment for name in (*segment.contains, *segment.lacks)]
    defining = tuple(dict.fromkeys(named)) or marker(log, in_a, in_b, " ".join(names))
    return Sides(sides_of(in_a, in_b), names, paired, defining, tuple(notes))


def side_names(a: Segment, b: Segment | None) -> tuple[str, str]:
    if b is not None:
        return a.describe(), "their later sessions" if a.first and b == a.opposite() else b.describe()
    is_since = a.since is not None and a == Segment(since=a.since)
    return a.describe(), f"before {a.since}" if is_since else "all other sessions"


def stayed(usage: Usage, in_a: Mask, in_b: Mask) -> Mask:
    """Mark the sessions of the users who are on both sides."""
    on_a, on_b = (np.bincount(usage.users, side) > 0 for side in (in_a, in_b))
    return (on_a & on_b)[usage.users]


def sides_of(in_a: Mask, in_b: Mask) -> NDArray[np.int8]:
    return np.select([in_a, in_b], [0, 1], NEITHER).astype(np.int8)


def split_by(log: Log, attribute: str) -> list[tuple[Segment, Segment]]:
    """An attribute's two values, or each of several against the others. Sessions without a value stay out."""
    column = sessions.attribute(log, attribute)
    name, values = column.name, tuple(column.drop_nulls().unique().sort())
    if len(values) < 2:
        has = f"only the value {values[0]!r}" if values else "no values"
        raise InputError(f"{name!r} has {has}, so there is nothing to compare.")
    if len(values) > MAX_VALUES:
        raise LimitError(
            f"{name!r} has {len(values):,} values, and the limit is {MAX_VALUES}. Choose two of them."
        )

    def against_others(value: str) -> tuple[Segment, Segment]:
        others = tuple(other for other in values if other != value)
        label = f"{name} is not {value}" if len(others) > 1 else None
        return Segment(attribute=name, values=(value,)), Segment(attribute=name, values=others, name=label)

    return list(map(against_others, values[:1] if len(values) == 2 else values))


def _follows(a: Segment, b: Segment) -> bool:
    """Whether one segment is an early stretch of users' sessions and the other a later one."""
    return any(early.first and late.after and early.first <= late.after for early, late in ((a, b), (b, a)))


def _require_sessions(in_a: Mask, in_b: Mask, names: tuple[str, str], condition: str) -> None:
    for side, name in zip((in_a, in_b), names, strict=True):
        if not side.any():
            raise InputError(f"“{name}” holds no session{condition}, so there is nothing to compare.")
