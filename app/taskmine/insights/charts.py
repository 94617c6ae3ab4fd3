"""Geometry for the sparklines and the flow diagram."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

from taskmine.analysis.sequences import Transition
from taskmine.analysis.trends import TaskTrend, Trends
from taskmine.analysis.verdicts import CAUTION, VERDICTS, Comparison

LINKS_DRAWN = 18
ROW_HEIGHT = 34
WIDEST_LINK = 8


def shares(trends: Trends, row: TaskTrend) -> list[float | None]:
    """None where a period has so few sessions that its share would be mostly noise."""
    totals = [period.sessions for period in trends.periods]
    least = max(1, min(20, median(totals) / 8))
    return [
        held / total if total >= least else None for held, total in zip(row.sessions, totals, strict=True)
    ]


def sparkline_points(trends: Trends, row: TaskTrend) -> str:
    """In a box of 100 by 200, with zero at the bottom."""
    values = shares(trends, row)
    top = max(filter(None, values), default=1)
    step = 100 / max(1, len(values) - 1)
    return " ".join(
        [
            f"{round(index * step)},{round(200 - 200 * value / top)}"
            for index, value in enumerate(values)
            if value is not None
        ]
    )


def plot_ranges(comparison: Comparison) -> tuple[float, float]:
    """Round limits for the rates, and for the differences on either side of zero."""
    rates = [rate for row in comparison.tasks for rate in (row.rate_a, row.rate_b)]
    ends = [abs(end) for row in comparison.tasks for end in (row.low, row.high) if end is not None]
    return _round_up(max(rates, default=0)), _round_up(max(ends, default=0))


@dataclass(frozen=True)
class Link:
    transition: Transition
    from_y: float
    to_y: float
    width: float


@dataclass(frozen=True)
class Diagram:
    sources: dict[int, float]  # Each task's height.
    targets: dict[int, float]
    links: list[Link]
    height: int


def flow_diagram(transitions: Sequence[Transition]) -> Diagram:
    """Tasks on the left, and what follows them on the right, each level with those that lead to it."""
    drawn = transitions[:LINKS_DRAWN]
    sources = list(dict.fromkeys(each.source for each in drawn))

    def pull(target: int) -> float:
        arriving = [each for each in drawn if each.target == target]
        return sum(sources.index(e.source) * e.count for e in arriving) / sum(e.count for e in arriving)

    targets = sorted({each.target for each in drawn}, key=pull)
    height = ROW_HEIGHT * max(len(sources), len(targets))
    left, right = (
        {task: round(height * (row + 0.5) / len(side), 1) for row, task in enumerate(side)}
        for side in (sources, targets)
    )
    links = [
        Link(each, left[each.source], right[each.target], max(1.5, WIDEST_LINK * each.count / drawn[0].count))
        for each in drawn
    ]
    return Diagram(left, right, links, height)


def _round_up(share: float) -> float:
    return next(
        (limit for limit in (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8) if share <= limit), 1.0
    )


# What templates/insights/macros.html needs in its context.
DRAWING: dict[str, Any] = {
    each.__name__: each for each in (shares, sparkline_points, plot_ranges, flow_diagram)
}
DRAWING |= {"CAUTION": CAUTION, "VERDICTS": VERDICTS}
