"""From a figure in an answer to the sessions behind it."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from fastapi import Depends, Query
from sqlalchemy.orm import Session

from taskmine.analysis.samples import ANY
from taskmine.errors import NotFoundError
from taskmine.insights.service import Asked
from taskmine.runs.entries import Entry
from taskmine.store.packing import unpack
from taskmine.store.sessions import StoredSession, load_sessions
from taskmine.store.tables.datasets import StoredLog
from taskmine.store.tables.insights import InsightSample
from taskmine.web.paging import Paging, Slice


@dataclass(frozen=True)
class Figure:
    part: int | None
    task: int | None
    after: int | None


async def _figure(
    part: Annotated[
        int | None, Query(ge=0, le=127, description="A side, period, route or group, by its place from 0.")
    ] = None,
    task: Annotated[int | None, Query(description="The sessions hold the task with this id.")] = None,
    after: Annotated[
        int | None, Query(description="In a flow: `task` follows the task with this id.")
    ] = None,
) -> Figure:
    return Figure(part, task, after)


Figured = Annotated[Figure, Depends(_figure)]


@dataclass(frozen=True)
class Behind:
    heading: str
    log: StoredLog
    tasks: list[Entry]  # Those that the figure is about.
    total: int  # More than `sessions.total` if only a sample was kept.
    sessions: Slice[tuple[StoredSession, int, int]]  # With the stretch that shows the figure.


def sessions_behind(db: Session, asked: Asked, figure: Figure, paging: Paging) -> Behind:
    task, after = _index_of(asked, figure.task), _index_of(asked, figure.after)
    tasks = [asked.tasks[index] for index in (after, task) if index != ANY]
    heading = _heading(asked, figure, tasks)
    log = (asked.insight.other_log if figure.part == 0 else None) or asked.insight.ranking.log
    stored = db.get(InsightSample, (asked.id, task))
    if stored is None:
        return Behind(heading, log, tasks, 0, paging.holding([], 0))
    part = ANY if figure.part is None else figure.part
    # Not a polars filter, which takes longer to wake its threads than this takes in all.
    table = {column.name: column.to_numpy() for column in unpack(stored.sessions).get_columns()}
    rows = np.flatnonzero((table["part"] == part) & (table["after"] == after))
    shown = rows[paging.offset : paging.stop]
    sessions = load_sessions(db, log, table["session"][shown].tolist())
    items = list(zip(sessions, table["start"][shown].tolist(), table["stop"][shown].tolist(), strict=True))
    total = int(table["total"][rows[0]]) if len(rows) else 0
    return Behind(heading, log, tasks, total, paging.holding(items, len(rows)))


def _index_of(asked: Asked, task_id: int | None) -> int:
    ids = [entry.id for entry in asked.tasks]
    if task_id is not None and task_id not in ids:
        raise NotFoundError(
            f"Task {task_id} is not in this run's list. It may have been merged or dismissed."
        )
    return ANY if task_id is None else ids.index(task_id)


def _heading(asked: Asked, figure: Figure, tasks: list[Entry]) -> str:
    parts = _part_names(asked)
    if len(tasks) == 2 and figure.part is None and asked.insight.kind == "flow":
        return f"“{tasks[0].label}”, then “{tasks[1].label}”"
    if figure.part is None or figure.part >= len(parts) or figure.after is not None:
        raise NotFoundError("This answer has no such figure. Give a `part`, or in a flow `after` and `task`.")
    return "".join(f"“{entry.label}” · " for entry in tasks) + parts[figure.part]


def _part_names(asked: Asked) -> list[str]:
    answer, kind = asked.answer, asked.insight.kind
    if kind == "comparison":
        return [answer.a.name, answer.b.name]
    if kind == "trends":
        start = "a user’s session" if answer.axis == "nth" else f"the {answer.step} from"
        return [f"{start} {period.label}" for period in answer.periods]
    if kind == "flow":
        return [" → ".join(asked.tasks[task].label for task in route.tasks) for route in answer.routes]
    return [f"user group {group.number}" for group in answer.groups]
