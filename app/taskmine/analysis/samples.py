"""The sessions behind each figure of an answer, or a seeded random sample of them.

A figure is named by a part of the log (a side, period, route or group), a task, and the task before it.
"""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
import polars as pl
from numpy.typing import NDArray

from taskmine.analysis.sequences import Transition, steps
from taskmine.analysis.usage import Usage

ANY = -1
FIGURE = ("part", "task", "after")
ROWS_KEPT = 300_000  # Shared among the figures,
LEAST_KEPT = 50  # each of which gets at least this many.


def by_part(usage: Usage, part_of: NDArray[np.int8]) -> Iterator[pl.DataFrame]:
    """Each part's sessions, and those of them that hold each task."""
    for first, piece in usage.pieces():
        task, start, stop = piece.occurrences
        held = pl.DataFrame({"session": piece.session_of, "task": task, "start": start, "stop": stop})
        whole = pl.DataFrame({"session": np.arange(len(piece.log)), "task": ANY, "start": 0, "stop": 0})
        rows = pl.concat([whole.cast(pl.Int32), _stretches(piece, held)]).with_columns(
            pl.col("session") + first
        )
        rows = rows.with_columns(part=pl.Series(part_of[rows["session"].to_numpy()]), after=ANY)
        yield rows.filter(pl.col("part") >= 0)


def by_transition(usage: Usage, transitions: tuple[Transition, ...]) -> Iterator[pl.DataFrame]:
    """The sessions in which one task follows another, with the stretch that spans the two."""
    tasks = len(usage.tasks)
    pairs = np.array([each.source * tasks + each.target for each in transitions], np.int64)
    for first, piece in usage.pieces():
        folded, (_, start, stop) = steps(piece), piece.occurrences
        moves = folded.moves
        moves = moves[np.isin(folded.pairs_at(moves, tasks), pairs)]
        second = folded.occurrence[moves]
        figures = {
            "session": folded.session[moves],
            "task": folded.task[moves],
            "after": folded.task[moves - 1],
        }
        rows = pl.DataFrame(figures | {"start": start[second - 1], "stop": stop[second]})
        yield _stretches(piece, rows).with_columns(pl.col("session") + first, part=ANY)


def sampled(*sources: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Rows of part, task, after, session, start and stop, in random order, with their figure's total."""
    tables = [table.select(*FIGURE, "session", "start", "stop").cast(pl.Int32) for table in chain(*sources)]
    sessions = 1 + max(int(table["session"].to_numpy().max(initial=0)) for table in tables)
    shuffled = pl.Series(np.random.default_rng(0).permutation(sessions), dtype=pl.Int32)
    counts = pl.concat(table.group_by(FIGURE).agg(total=pl.len()) for table in tables)
    totals = counts.group_by(FIGURE).sum()
    kept = max(LEAST_KEPT, ROWS_KEPT // max(1, len(totals)))
    # Most rows of a large figure have no chance of being kept, and need not be sorted.
    rows = pl.concat(
        table.with_columns(order=shuffled.gather(table["session"]))
        .join(totals, on=FIGURE)
        .filter(pl.col("order") / sessions < 4 * kept / pl.col("total"))
        for table in tables
    )
    return rows.sort("order").group_by(FIGURE, maintain_order=True).head(kept).drop("order")


def _stretches(usage: Usage, rows: pl.DataFrame) -> pl.DataFrame:
    """A session's first stretch for each figure, counted from the session's start."""
    tasks = len(usage.tasks)
    figure = pl.col("session") * tasks + pl.col("task")
    figure = figure * tasks + pl.col("after") if "after" in rows.columns else figure
    rows = rows.filter(figure.is_first_distinct())
    offsets = pl.Series(usage.log.offsets).gather(rows["session"])
    return rows.with_columns(pl.col("start", "stop") - offsets).cast(pl.Int32)
