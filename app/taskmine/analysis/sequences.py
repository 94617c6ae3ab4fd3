"""Sessions rewritten as tasks, and which task follows which."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from taskmine.analysis.usage import Usage

ROUTES_LISTED = 30
LONGEST_ROUTE = 12
FOLLOWERS_LISTED = 15


@dataclass(frozen=True, kw_only=True)
class Transition:
    source: int
    target: int
    count: int
    sessions: int
    share: float  # Of the times that any other task followed the source.
    lift: float  # That share, over the one expected if the next task were drawn without regard to the last.


@dataclass(frozen=True, kw_only=True)
class Route:
    """A whole session as tasks, with repeats folded."""

    tasks: tuple[int, ...]
    sessions: int


@dataclass(frozen=True, kw_only=True)
class Sequences:
    transitions: tuple[Transition, ...]  # Each task's commonest followers, commonest first.
    routes: tuple[Route, ...]
    sessions: int  # Those with two or more different tasks.


def steps(usage: Usage) -> pl.DataFrame:
    """Each session's tasks in order, a row for the first occurrence of each run of one task."""
    occurrences = pl.DataFrame({"session": usage.session_of, "task": usage.occurrences.task})
    changes = pl.any_horizontal(pl.col(name).ne_missing(pl.col(name).shift()) for name in ("session", "task"))
    return occurrences.with_row_index("occurrence").filter(changes).set_sorted("session")


def moves(folded: pl.DataFrame) -> pl.DataFrame:
    """A row for each time that one task follows another."""
    return folded.select("session", "occurrence", source=pl.col("task").shift(), target="task").filter(
        folded["session"].eq_missing(folded["session"].shift())
    )


def sequences(usage: Usage) -> tuple[Sequences, NDArray[np.int8]]:
    """Also gives each session's place among the routes, or -1."""
    folded = steps(usage)
    routes = (
        folded.filter(pl.len().over("session").is_between(2, LONGEST_ROUTE))
        .group_by("session")
        .agg("task")
        .group_by("task")
        .agg("session")
        .filter(pl.col("session").list.len() > 1)
        .top_k(ROUTES_LISTED, by=_commonest_first(), reverse=[False, True])
        .sort(_commonest_first(), descending=[True, False])
    )
    route_of = np.full(len(usage.log), -1, dtype=np.int8)
    for index, members in enumerate(routes["session"]):
        route_of[members.to_numpy()] = index
    moved = moves(folded)
    found = Sequences(
        transitions=tuple(Transition(**row) for row in _transitions(moved).iter_rows(named=True)),
        routes=tuple(Route(tasks=tuple(tasks), sessions=len(members)) for tasks, members in routes.rows()),
        sessions=moved["session"].n_unique(),
    )
    return found, route_of


def _commonest_first() -> list[pl.Expr]:
    return [pl.col("session").list.len(), pl.col("session").list.min()]


def _transitions(moved: pl.DataFrame) -> pl.DataFrame:
    pairs = moved.group_by("source", "target").agg(count=pl.len(), sessions=pl.col("session").n_unique())
    source, target, count = (pairs[name].to_numpy() for name in ("source", "target", "count"))
    ranked = pairs.with_columns(
        share=pl.col("count") / pl.col("count").sum().over("source"),
        lift=pl.Series(count / _expected(source, target, count.astype(np.float64))),
    ).sort("count", "source", "target", descending=[True, False, False])
    return ranked.filter(pl.int_range(pl.len()).over("source") < FOLLOWERS_LISTED)


def _expected(
    source: NDArray[np.int32], target: NDArray[np.int32], count: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Counts under independence, given that no task follows itself (iterative proportional fitting)."""
    tasks = int(max(source.max(initial=0), target.max(initial=0))) + 1
    leaving, arriving = np.bincount(source, count, tasks), np.bincount(target, count, tasks)
    pull = arriving
    for _ in range(50):
        push = leaving / np.maximum(pull.sum() - pull, 1e-12)
        pull = arriving / np.maximum(push.sum() - push, 1e-12)
    expected: NDArray[np.float64] = push[source] * pull[target]
    return expected
