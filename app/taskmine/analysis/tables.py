"""Answers as flat tables, for download. `names` gives each task's name."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from taskmine.analysis.groups import Grouping
from taskmine.analysis.sequences import Sequences
from taskmine.analysis.trends import Trends
from taskmine.analysis.verdicts import Comparison

FIGURES = ("rate_a", "rate_b", "sessions_a", "sessions_b", "difference", "low", "high", "matched_difference")


def comparison_table(comparison: Comparison, names: Sequence[str]) -> pl.DataFrame:
    sides = (comparison.a.name, comparison.b.name)
    return table(
        ("task", "operations", "a", "b", *FIGURES, "verdict"),
        [
            (
                names[row.task],
                "|".join(row.operations),
                *sides,
                *(getattr(row, f) for f in FIGURES),
                row.verdict,
            )
            for row in comparison.tasks
        ],
    )


def trends_table(trends: Trends, names: Sequence[str]) -> pl.DataFrame:
    return table(
        ("task", trends.step, "sessions", "all_sessions", "share", "change"),
        [
            (
                *(names[row.task], period.label, held, period.sessions),
                held / period.sessions if period.sessions else None,
                row.shift.change if row.shift and row.shift.period == index else None,
            )
            for row in trends.tasks
            for index, (period, held) in enumerate(zip(trends.periods, row.sessions, strict=True))
        ],
    )


def transitions_table(flow: Sequences, names: Sequence[str]) -> pl.DataFrame:
    return table(
        ("task", "next_task", "times", "sessions", "share", "lift"),
        [(names[t.source], names[t.target], t.count, t.sessions, t.share, t.lift) for t in flow.transitions],
    )


def routes_table(flow: Sequences, names: Sequence[str]) -> pl.DataFrame:
    rows = [(" → ".join(names[task] for task in route.tasks), route.sessions) for route in flow.routes]
    return table(("tasks", "sessions"), rows)


def groups_table(grouping: Grouping, names: Sequence[str]) -> pl.DataFrame:
    return table(
        ("group", "users", "sessions", "task", "share", "share_in_other_groups"),
        [
            (group.number, group.users, group.sessions, names[trait.task], trait.share, trait.others)
            for group in grouping.groups
            for trait in (*group.more, *group.less)
        ],
    )


def table(columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> pl.DataFrame:
    frame = pl.DataFrame(rows, list(columns), orient="row", infer_schema_length=None)
    return frame.with_columns(pl.col(pl.Float64).round(6))
