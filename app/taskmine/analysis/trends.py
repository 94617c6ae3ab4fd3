"""Each task's share of sessions over the calendar, or over a user's own sessions."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from taskmine.analysis import sessions
from taskmine.analysis.comparison import compare_sides
from taskmine.analysis.sides import NEITHER, Sides, sides_of, stayed
from taskmine.analysis.usage import Usage, presence, totals
from taskmine.analysis.verdicts import TaskDifference

Axis = Literal["week", "nth"]
Change = Literal["new", "rising", "fading"]

MAX_PERIODS = 60
MAX_NTH = 30
# A change is looked for after each of these shares of the sessions; the late ones catch a recent change.
CUTS = (0.25, 0.5, 0.75, 0.9)
NTH_CUTS = (1, 3, 6, 12)  # In a user's own sessions, most change comes early.
NEW_BELOW = 0.2  # A new task's earlier rate is under this share of its later one.
LEAST_FACTOR = 1.5  # A smaller change is not worth calling out, however certain.


@dataclass(frozen=True, kw_only=True)
class Period:
    label: str
    sessions: int


@dataclass(frozen=True, kw_only=True)
class Shift:
    """The clearest change in a task's rate."""

    change: Change
    period: int  # The first one after the change.
    before: float
    after: float


@dataclass(frozen=True, kw_only=True)
class TaskTrend:
    task: int
    sessions: tuple[int, ...]  # Those that hold it, in each period.
    shift: Shift | None


@dataclass(frozen=True, kw_only=True)
class Trends:
    axis: Axis
    step: str  # What a period is: "week", "day", "4 weeks", "nth session".
    periods: tuple[Period, ...]
    tasks: tuple[TaskTrend, ...]


@dataclass(frozen=True, eq=False)
class Timeline:
    of_session: NDArray[np.int8]  # Its period, or NEITHER.
    labels: list[str]
    step: str


def timeline(usage: Usage, axis: Axis) -> Timeline:
    return _calendar(usage) if axis == "week" else _careers(usage)


def trends(usage: Usage, axis: Axis, line: Timeline | None = None) -> Trends:
    line = line or timeline(usage, axis)
    known = np.flatnonzero(line.of_session != NEITHER)
    period = line.of_session[known].astype(np.int64)
    sizes = np.bincount(period, minlength=len(line.labels))
    held = totals(presence(usage.counts[known]), period, len(sizes)).astype(np.int64)
    shifts = _shifts(usage, line, sizes, paired=axis == "nth")
    return Trends(
        axis=axis,
        step=line.step,
        periods=tuple(
            Period(label=label, sessions=int(n)) for label, n in zip(line.labels, sizes, strict=True)
        ),
        tasks=tuple(
            TaskTrend(task=task, sessions=tuple(column), shift=shifts.get(task))
            for task, column in enumerate(held.T.tolist())
        ),
    )


def _calendar(usage: Usage) -> Timeline:
    """Weeks from Monday; days if the log is short, and several weeks at a time if it is long."""
    days = sessions.start_days(usage.log)
    first, last = _span(days)
    step, width = "day", 1
    if last - first >= np.timedelta64(21, "D"):
        first = np.busday_offset(first, 0, roll="backward", weekmask="Mon")
        weeks = int((last - first).astype(np.int64)) // (7 * MAX_PERIODS) + 1
        step, width = "week" if weeks == 1 else f"{weeks} weeks", 7 * weeks
    period = np.where((days >= first) & (days <= last), (days - first).astype(np.int64) // width, NEITHER)
    labels = [str(first + width * index) for index in range(period.max() + 1)]
    return Timeline(period.astype(np.int8), labels, step)


def _span(days: NDArray[np.datetime64]) -> tuple[np.datetime64, np.datetime64]:
    """The first and last day, but for the odd session from a clock that is years wrong."""
    low, high = np.quantile(days, [0.01, 0.99], method="nearest")
    slack = max(high - low, np.timedelta64(365, "D"))
    sane = days[(days >= low - slack) & (days <= high + slack)]
    return sane.min(), sane.max()


def _careers(usage: Usage) -> Timeline:
    """A period for each nth session, until too few users are left; the last one takes the rest."""
    nth = sessions.nth_of_user(usage.log)
    reached = np.bincount(nth)[1:]
    periods = min(MAX_NTH, int((reached >= min(10, reached[0])).sum()) + 1, len(reached))
    labels = [*map(str, range(1, periods)), f"{periods}{'+' * (periods < len(reached))}"]
    return Timeline((np.minimum(nth, periods) - 1).astype(np.int8), labels, "nth session")


def _shifts(usage: Usage, line: Timeline, sizes: NDArray[np.int64], paired: bool) -> dict[int, Shift]:
    """Compare before with after at a few cuts, which share one error rate."""
    if len(sizes) < 2 or not usage.tasks:
        return {}
    reached = np.cumsum(sizes)[:-1] / sizes.sum()
    cuts = sorted({int(np.abs(reached - share).argmin()) + 1 for share in CUTS})
    cuts = [cut for cut in NTH_CUTS if cut < len(sizes)] if paired else cuts
    found: list[tuple[TaskDifference, int]] = []
    for cut in cuts:
        after, before = line.of_session >= cut, (line.of_session < cut) & (line.of_session != NEITHER)
        before = before & stayed(usage, after, before) if paired else before
        sides = Sides(sides_of(after, before), ("after", "before"), paired)
        found += [(row, cut) for row in compare_sides(usage, sides, len(cuts)).tasks if row.differs]
    shifts = {}
    for row, cut in sorted(found, key=lambda pair: _clarity(pair[0])):
        if max(row.rate_a, row.rate_b) >= LEAST_FACTOR * min(row.rate_a, row.rate_b):
            change: Change = "new" if row.rate_b < NEW_BELOW * row.rate_a else "rising"
            change = change if row.difference > 0 else "fading"
            shifts[row.task] = Shift(change=change, period=cut, before=row.rate_b, after=row.rate_a)
    return shifts


def _clarity(row: TaskDifference) -> float:
    """The distance between the rates on the scale where all rates are equally noisy."""
    return float(abs(np.arcsin(np.sqrt(min(row.rate_a, 1))) - np.arcsin(np.sqrt(min(row.rate_b, 1)))))
