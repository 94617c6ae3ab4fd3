"""The sessions behind each figure of an answer, or a seeded random sample of them.

A figure is named by a part of the log (a side, period, route or group), a task, and the task before it.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from taskmine.analysis.sequences import Transition, moves, steps
from taskmine.analysis.usage import Usage

ANY = -1
FIGURE = ("part", "task", "after")
ROWS_KEPT = 300_000  # Shared among the figures,
LEAST_KEPT = 50  # each of which gets at least this many.


def by_part(usage: Usage, part_of: NDArray[np.int8]) -> pl.DataFrame:
    """Each part's sessions, and those of them that hold each task."""
    sessions = pl.DataFrame({"session": np.arange(len(usage.log)), "task": ANY, "start": 0, "stop": 0})
    rows = pl.concat([sessions.cast(pl.Int32), _stretches(usage, pl.DataFrame(_placed(usage)))])
    rows = rows.with_columns(part=pl.Series(part_of).gather(rows["session"]), after=ANY)
    return rows.filter(pl.col("part") >= 0).cast(pl.Int32)


def by_transition(usage: Usage, transitions: tuple[Transition, ...]) -> pl.DataFrame:
    """The sessions in which one task follows another, with the stretch that spans the two."""
    pairs = pl.DataFrame(
        [(t.source, t.target) for t in transitions], {"source": pl.Int32, "target": pl.Int32}, orient="row"
    )
    moved = moves(steps(usage)).join(pairs, on=("source", "target"), how="semi", maintain_order="left")
    second, (_, start, stop) = moved["occurrence"].to_numpy(), usage.occurrences
    rows = moved.select("session", task="target", start=start[second - 1], stop=stop[second], after="source")
    return _stretches(usage, rows).with_columns(part=ANY)


def sampled(*tables: pl.DataFrame) -> pl.DataFrame:
    """Rows of part, task, after, session, start and stop, in random order, with their figure's total."""
    rows = pl.concat(tables, how="diagonal_relaxed")
    shuffled = np.random.default_rng(0).permutation(int(rows["session"].to_numpy().max(initial=0)) + 1)
    rows = rows.with_columns(order=pl.Series(shuffled, dtype=pl.Int32).gather(rows["session"]))
    totals = rows.group_by(FIGURE).agg(total=pl.len())
    kept = max(LEAST_KEPT, ROWS_KEPT // max(1, len(totals)))
    # Most rows of a large figure have no chance of being kept, and need not be sorted.
    rows = rows.join(totals, on=FIGURE).filter(pl.col("order") / len(shuffled) < 4 * kept / pl.col("total"))
    return rows.sort("order").group_by(FIGURE, maintain_order=True).head(kept).drop("order")


def _placed(usage: Usage) -> dict[str, NDArray[np.integer]]:
    task, start, stop = usage.occurrences
    return {"session": usage.session_of, "task": task, "start": start, "stop": stop}


def _stretches(usage: Usage, rows: pl.DataFrame) -> pl.DataFrame:
    """A session's first stretch for each figure, counted from the session's start."""
    tasks = len(usage.tasks)
    figure = pl.col("session") * tasks + pl.col("task")
    figure = figure * tasks + pl.col("after") if "after" in rows.columns else figure
    rows = rows.filter(figure.is_first_distinct())
    offsets = pl.Series(usage.log.offsets).gather(rows["session"])
    return rows.with_columns(pl.col("start", "stop") - offsets).cast(pl.Int32)
