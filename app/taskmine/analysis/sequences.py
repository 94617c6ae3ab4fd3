"""Sessions rewritten as tasks, and which task follows which."""

from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from taskmine.analysis.usage import Usage
from taskmine.log import offsets_of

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


class Steps(NamedTuple):
    """Each session's tasks in order. A run of one task is one step, which names its first occurrence."""

    session: NDArray[np.int64]
    task: NDArray[np.int32]
    occurrence: NDArray[np.intp]

    @property
    def moves(self) -> NDArray[np.intp]:
        """The steps that follow another in their session."""
        return np.flatnonzero(self.session[1:] == self.session[:-1]) + 1

    def pairs_at(self, moves: NDArray[np.intp], tasks: int) -> NDArray[np.int64]:
        """Each move as one number: the task that it leaves times `tasks`, plus the task that it reaches."""
        return self.task[moves - 1].astype(np.int64) * tasks + self.task[moves]


def steps(usage: Usage) -> Steps:
    session, task = usage.session_of, usage.occurrences.task
    is_first = np.ones(len(task), np.bool_)
    is_first[1:] = (session[1:] != session[:-1]) | (task[1:] != task[:-1])
    firsts = np.flatnonzero(is_first)
    return Steps(session[firsts], task[firsts], firsts)


def sequences(usage: Usage) -> tuple[Sequences, NDArray[np.int8]]:
    """Also gives each session's place among the routes, or -1."""
    pairs, keys, moving = [], [], 0
    # A route's key is the sum of a random number for each task in its place. Two share one 1 time in 2^64.
    draws = np.random.default_rng(0).integers(2**64, size=(LONGEST_ROUTE, len(usage.tasks)), dtype=np.uint64)
    for first, piece in usage.pieces():
        folded = steps(piece)
        pairs.append(_pairs(folded, len(usage.tasks)))
        lengths = np.bincount(folded.session, minlength=len(piece.log))
        moving += int((lengths > 1).sum())
        edges = offsets_of(lengths)
        places = np.minimum(np.arange(len(folded.task)) - edges[folded.session], LONGEST_ROUTE - 1)
        sums = np.append(np.uint64(0), np.cumsum(draws[places, folded.task]))
        listed = np.flatnonzero((lengths > 1) & (lengths <= LONGEST_ROUTE))
        keys.append(pl.DataFrame({"session": listed + first, "key": np.diff(sums[edges])[listed]}))
    routes, route_of = _routes(usage, pl.concat(keys))
    transitions = _transitions(pl.concat(pairs).group_by("source", "target").sum())
    found = Sequences(
        transitions=tuple(Transition(**row) for row in transitions.iter_rows(named=True)),
        routes=routes,
        sessions=moving,
    )
    return found, route_of


def _pairs(folded: Steps, tasks: int) -> pl.DataFrame:
    """How often, and in how many sessions, each task follows each other."""
    moves = folded.moves
    ordered = np.sort(folded.pairs_at(moves, tasks) << 32 | folded.session[moves])
    firsts = np.flatnonzero(np.diff(ordered >> 32, prepend=-1))
    source, target = np.divmod(ordered[firsts] >> 32, max(tasks, 1))
    count = np.diff(firsts, append=len(ordered))
    sessions = np.add.reduceat(np.diff(ordered, prepend=-1) != 0, firsts, dtype=np.int64)
    return pl.DataFrame({"source": source, "target": target, "count": count, "sessions": sessions})


def _routes(usage: Usage, keys: pl.DataFrame) -> tuple[tuple[Route, ...], NDArray[np.int8]]:
    distinct, counts = np.unique(keys["key"].to_numpy(), return_counts=True)
    least = max(2, np.sort(counts)[-ROUTES_LISTED:].min(initial=len(keys)))
    common = keys.filter(pl.col("key").is_in(pl.Series(distinct[counts >= least]).implode()))
    members = common.group_by("key", maintain_order=True).agg("session")["session"]
    commonest = members.gather(
        np.argsort(-members.list.len().to_numpy().astype(np.int64), kind="stable")[:ROUTES_LISTED]
    )
    routes, route_of = [], np.full(len(usage.log), -1, dtype=np.int8)
    for index, sessions in enumerate(commonest):
        route_of[sessions.to_numpy()] = index
        first, stop = np.searchsorted(usage.occurrences.start, usage.log.offsets[sessions[0] :][:2])
        tasks = tuple(task for task, _ in groupby(usage.occurrences.task[first:stop].tolist()))
        routes.append(Route(tasks=tasks, sessions=len(sessions)))
    return tuple(routes), route_of


def _transitions(pairs: pl.DataFrame) -> pl.DataFrame:
    source, target, count = (pairs[name].to_numpy() for name in ("source", "target", "count"))
    ranked = pairs.with_columns(
        share=pl.col("count") / pl.col("count").sum().over("source"),
        lift=pl.Series(count / _expected(source, target, count.astype(np.float64))),
    ).sort("count", "source", "target", descending=[True, False, False])
    return ranked.filter(pl.int_range(pl.len()).over("source") < FOLLOWERS_LISTED)


def _expected(
    source: NDArray[np.int64], target: NDArray[np.int64], count: NDArray[np.float64]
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
