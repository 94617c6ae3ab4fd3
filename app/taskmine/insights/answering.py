"""The job that answers a question."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import polars as pl
from pydantic import TypeAdapter
from sqlalchemy import delete, insert
from sqlalchemy.orm import Session

from taskmine.analysis import samples, sessions
from taskmine.analysis.comparison import compare_sides
from taskmine.analysis.defining import on_their_own
from taskmine.analysis.groups import group_users
from taskmine.analysis.releases import compare_logs
from taskmine.analysis.segments import Segment
from taskmine.analysis.sequences import sequences
from taskmine.analysis.sides import divide_log
from taskmine.analysis.trends import timeline, trends
from taskmine.analysis.usage import Usage
from taskmine.jobs.work import Work
from taskmine.log import Log
from taskmine.mining.tasks import locate
from taskmine.runs.entries import Entry, listed_patterns
from taskmine.runs.mining import cleaned_log
from taskmine.runs.occurrences import load_occurrences
from taskmine.runs.tasks import as_task, curated_tasks, renumbered
from taskmine.store.database import fetch
from taskmine.store.logs import load_log
from taskmine.store.packing import pack
from taskmine.store.tables.datasets import Dataset
from taskmine.store.tables.insights import Insight, InsightSample
from taskmine.store.tables.runs import Ranking

# An answer, the rows behind its figures, and any other columns of the insight to set.
Worked = tuple[Any, list[Iterator[pl.DataFrame]], dict[str, Any]]

CIRCULAR = (
    "User groups were formed from these same tasks, so they are bound to differ in them. "
    "Read this as a description, not as a test."
)


def answer_insight(work: Work, insight_id: int) -> None:
    insight = fetch(work.db, Insight, insight_id)
    entries = curated_tasks(work.db, insight.ranking)
    work.progress("Loading the log", 0.05)
    usage = usage_of(work.db, insight.ranking, entries)
    work.progress("Working it out", 0.4)
    if insight.other_dataset_id:
        answer, behind, columns = _across_datasets(work, insight, usage, entries)
    else:
        answer, behind, columns = ANSWERERS[insight.kind](usage, insight.question)
    work.progress("Gathering the sessions", 0.8)
    parts = samples.sampled(*behind).partition_by("task", as_dict=True)
    rows = [
        {"insight_id": insight_id, "task": task, "sessions": pack(part)} for (task,), part in parts.items()
    ]
    with work.finishing() as result:
        result.update(insight.job.result or {})
        for name, value in {"answer": asdict(answer), "tasks": signature(entries), **columns}.items():
            setattr(insight, name, value)
        work.db.execute(delete(InsightSample).where(InsightSample.insight_id == insight_id))
        if rows:
            work.db.execute(insert(InsightSample), rows)


def signature(entries: Sequence[Entry]) -> list[str]:
    """Changes when a task is merged or dismissed, but not when it is named."""
    return [f"{entry.id}+{entry.merged_positions}" for entry in entries]


def usage_of(db: Session, ranking: Ranking, entries: Sequence[Entry], log: Log | None = None) -> Usage:
    """The entries' occurrences in the run's own log, or in another."""
    if log is None:
        log, occurrences = load_log(db, ranking.log), load_occurrences(db, ranking)
    else:
        # Dismissed tasks are looked for too, or the others would claim their events only in this log.
        mined = [as_task(pattern) for pattern in listed_patterns(db, ranking)]
        occurrences = locate(log, mined, ranking.details["background"])
    return Usage(log, [as_task(entry.pattern) for entry in entries], renumbered(occurrences, entries))


def _comparison(usage: Usage, question: dict[str, Any]) -> Worked:
    a, b = TypeAdapter(tuple[Segment, Segment | None]).validate_python((question["a"], question["b"]))
    sides = divide_log(usage, a, b)
    usage = on_their_own(usage, sides.defining)
    if question["of_groups"]:
        sides = replace(sides, notes=(CIRCULAR, *sides.notes))
    return compare_sides(usage, sides, question["among"]), [samples.by_part(usage, sides.of_session)], {}


def _across_datasets(work: Work, insight: Insight, usage: Usage, entries: Sequence[Entry]) -> Worked:
    run, dataset = insight.ranking.run, fetch(work.db, Dataset, insight.other_dataset_id or 0)
    # A filter such as `version=1` picked the run's sessions, and would leave nothing of a later release.
    stored = cleaned_log(work, dataset, {**run.recipe, "where": []}, None)
    other = usage_of(work.db, insight.ranking, entries, load_log(work.db, stored))
    is_part = bool(run.segment or run.recipe["where"])
    names = (dataset.name, run.dataset.name + f", as filtered in run {run.id}" * is_part)
    behind = [
        samples.by_part(each, np.full(len(each.log), side, np.int8))
        for side, each in enumerate((other, usage))
    ]
    return compare_logs(other, usage, names), behind, {"other_log_id": stored.id}


def _trends(usage: Usage, question: dict[str, Any]) -> Worked:
    line = timeline(usage, question["axis"])
    return trends(usage, question["axis"], line), [samples.by_part(usage, line.of_session)], {}


def _flow(usage: Usage, question: dict[str, Any]) -> Worked:
    flow, route_of = sequences(usage)
    return flow, [samples.by_part(usage, route_of), samples.by_transition(usage, flow.transitions)], {}


def _groups(usage: Usage, question: dict[str, Any]) -> Worked:
    grouping, group_of = group_users(usage)
    members = None
    if grouping.groups:
        everyone = pl.DataFrame({"user": sessions.users(usage.log), "group": group_of + 1})
        members = pack(everyone.filter(pl.col("group") > 0).unique().sort("group", "user"))
    return grouping, [samples.by_part(usage, group_of)], {"members": members}


ANSWERERS: dict[str, Callable[[Usage, dict[str, Any]], Worked]] = {
    "comparison": _comparison,
    "trends": _trends,
    "flow": _flow,
    "groups": _groups,
}
