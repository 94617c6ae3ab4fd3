"""Segments at work: comparing two, mining inside one, and tracking tasks in another dataset."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

import polars as pl
from sqlalchemy import Select, delete, select
from sqlalchemy.orm import Session

from taskmine.analysis.segments import Segment
from taskmine.analysis.sides import side_names
from taskmine.errors import InputError, NotFoundError
from taskmine.insights.service import Asked, ask, ask_groups, retry, up_to_date
from taskmine.jobs import queue
from taskmine.mining import MiningOptions
from taskmine.recipe import Recipe
from taskmine.runs.service import ready_ranking, segment_of, start_run
from taskmine.store.database import fetch
from taskmine.store.packing import unpack
from taskmine.store.tables.datasets import Dataset
from taskmine.store.tables.insights import Insight
from taskmine.store.tables.runs import Run

LONGEST_TITLE = 200


@dataclass(frozen=True, kw_only=True)
class RunSegment(Segment):
    """A segment that may also name one of the run's user groups, by its number."""

    group: int | None = None


def start_comparison(db: Session, run: Run, a: RunSegment, b: RunSegment | None, among: int = 1) -> Asked:
    """`among` comparisons share the error rate. Asking again for one that failed tries it again."""
    first = resolved(db, run, a)
    second = first.opposite() if b is None else resolved(db, run, b)
    if first == Segment() and second is None:
        raise InputError("Give segment A at least one condition.")
    title = " against ".join(side_names(first, second))
    question = {"a": asdict(first), "b": second and asdict(second), "among": among}
    question["of_groups"] = bool(a.group or (b and b.group))
    asked = ask(db, run, "comparison", title[:LONGEST_TITLE], question)
    retry(db, asked.insight)
    return asked


def start_tracking(db: Session, run: Run, dataset: Dataset) -> Asked:
    if dataset.id == run.dataset_id:
        raise InputError("Choose another dataset than the one that this run was mined from.")
    title = f"{dataset.name} against {run.dataset.name}"[:LONGEST_TITLE]
    asked = ask(db, run, "comparison", title, {"dataset": dataset.id}, other_dataset_id=dataset.id)
    retry(db, asked.insight)
    return asked


def mine_inside(db: Session, run: Run, segment: RunSegment) -> Run:
    """A run with the same recipe and options, on the segment's sessions."""
    inner, outer = resolved(db, run, segment), segment_of(run)
    if inner == Segment():
        raise InputError("Give the segment at least one condition.")
    options, recipe = MiningOptions(**run.options), Recipe(**run.recipe)
    started = start_run(db, run.dataset, options, recipe, inner.within(outer) if outer else inner)
    db.commit()
    return started


def resolved(db: Session, run: Run, segment: RunSegment) -> Segment:
    """A group becomes its users, so that the segment means the same after the run is gone."""
    plain = Segment(**{name: value for name, value in vars(segment).items() if name != "group"})
    if segment.group is None:
        return plain
    members = group_members(ask_groups(db, run))
    if segment.group not in set(members["group"].unique()):
        raise InputError(f"This run has no user group {segment.group}.")
    users = members.filter(pl.col("group") == segment.group)["user"]
    group = Segment(users=tuple(users), name=f"user group {segment.group}")
    both = group if replace(plain, name=None) == Segment() else plain.within(group)
    return replace(both, name=plain.name or both.name)


def group_members(groups: Asked) -> pl.DataFrame:
    found = groups.answer.groups and groups.insight.members
    return unpack(found) if found else pl.DataFrame(schema={"user": pl.String, "group": pl.Int8})


def comparisons_of(run: Run) -> Select[Insight]:
    ranking = ready_ranking(run, "tasks")
    return select(Insight).filter_by(ranking_id=ranking.id, kind="comparison").order_by(Insight.id.desc())


def fetch_comparison(db: Session, comparison_id: int) -> Insight:
    insight = fetch(db, Insight, comparison_id)
    if insight.kind != "comparison":
        raise NotFoundError(f"There is no comparison {comparison_id}.")
    return insight


def read_comparison(db: Session, comparison_id: int) -> Asked:
    return up_to_date(db, fetch_comparison(db, comparison_id))


def delete_comparison(db: Session, insight: Insight) -> None:
    queue.cancel(db, insight.job)
    db.execute(delete(Insight).where(Insight.id == insight.id))
    db.commit()


def other_datasets(db: Session, run: Run, most: int = 100) -> Sequence[Dataset]:
    others = select(Dataset).where(Dataset.id != run.dataset_id, Dataset.staged_by.is_(None))
    return db.scalars(others.order_by(Dataset.id.desc()).limit(most)).all()
