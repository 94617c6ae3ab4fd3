"""An answer's tables, and a run's log rewritten with its tasks."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal

import polars as pl
from sqlalchemy.orm import Session

from taskmine.analysis import tables
from taskmine.analysis.exports import Format, Table, export
from taskmine.errors import NotFoundError
from taskmine.insights.answering import usage_of
from taskmine.insights.comparisons import group_members
from taskmine.insights.service import Asked
from taskmine.log import Log
from taskmine.runs.service import ready_ranking
from taskmine.runs.tasks import curated_tasks
from taskmine.store.tables.runs import Run

TableName = Literal["comparison", "trends", "transitions", "routes", "groups", "members"]

TABLES: dict[tuple[str, TableName], Callable[[Any, Sequence[str]], pl.DataFrame]] = {
    ("comparison", "comparison"): tables.comparison_table,
    ("trends", "trends"): tables.trends_table,
    ("flow", "transitions"): tables.transitions_table,
    ("flow", "routes"): tables.routes_table,
    ("groups", "groups"): tables.groups_table,
}


def table_of(asked: Asked, name: TableName) -> pl.DataFrame:
    kind = asked.insight.kind
    if (kind, name) == ("groups", "members"):
        return group_members(asked)
    if (kind, name) not in TABLES:
        raise NotFoundError(f"An answer of the kind {kind!r} has no table {name!r}.")
    return TABLES[kind, name](asked.answer, asked.names)


def export_run(
    db: Session, run: Run, table: Table, format: Format, log: Log | None = None
) -> Iterator[bytes]:
    """The run's own log, or another, labelled with the run's tasks. The database is done with on return."""
    ranking = ready_ranking(run, "tasks")
    tasks = curated_tasks(db, ranking)
    return export(usage_of(db, ranking, tasks, log), [entry.full_name for entry in tasks], table, format)
