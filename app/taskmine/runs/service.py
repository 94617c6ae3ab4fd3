"""Starting, finding and deleting runs."""

from dataclasses import asdict, replace

from pydantic import TypeAdapter
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from taskmine.analysis.segments import Segment
from taskmine.errors import ConflictError, InputError, NotFoundError
from taskmine.jobs import queue
from taskmine.mining import METHODS, MiningOptions
from taskmine.recipe import Recipe
from taskmine.runs.keys import digest_of
from taskmine.runs.mining import mine_run
from taskmine.store.tables.datasets import Dataset, StoredLog
from taskmine.store.tables.jobs import Job
from taskmine.store.tables.runs import Ranking, Run
from taskmine.web.paging import Paging, Slice


def start_run(
    db: Session,
    dataset: Dataset,
    options: MiningOptions,
    recipe: Recipe | None = None,
    segment: Segment | None = None,
) -> Run:
    """A run that starts once the caller commits, or the one that was already given this input."""
    given = {
        "options": asdict(options),
        "recipe": asdict(recipe or Recipe()),
        "segment": segment and asdict(segment),
    }
    for run in db.scalars(select(Run).where(Run.dataset_id == dataset.id)):
        same = digest_of({name: getattr(run, name) for name in given}) == digest_of(given)
        if same and run.status not in ("failed", "cancelled"):
            return run
    run = Run(dataset=dataset, **given)
    _queue_rankings(db, run, plan(options))
    return run


def rerun(db: Session, run: Run, *, recipe: Recipe | None = None, keep: tuple[str, ...] | None = None) -> Run:
    """The same run with another recipe, or other operations kept out of the background."""
    options = MiningOptions(**run.options)
    options = options if keep is None else replace(options, keep=keep)
    return start_run(db, run.dataset, options, recipe or Recipe(**run.recipe), segment_of(run))


def add_ranking(db: Session, run: Run, options: MiningOptions) -> Job:
    if run.job.active:
        raise ConflictError("This run is still being mined. Add a ranking when it has ended.")
    if run.ranking(options.method):
        raise ConflictError(
            f"This run already holds {options.method}. Start a new run to change its options."
        )
    _queue_rankings(db, run, [options])
    return run.job


def plan(options: MiningOptions) -> list[MiningOptions]:
    """Every run holds the task list and the cohesion ranking. Sizes and scores go to the method named."""
    tasks = MiningOptions(method="tasks", keep=options.keep, budget=options.budget)
    named = replace(options, keep=(), method="cohesion" if options.method == "tasks" else options.method)
    if named.method == "cohesion":
        return [tasks, named]
    return [
        tasks,
        MiningOptions(method="cohesion", min_support=options.min_support, budget=options.budget),
        named,
    ]


def list_runs(db: Session, dataset_id: int | None, paging: Paging) -> Slice[Run]:
    query = select(Run).order_by(Run.id.desc())
    return paging.of_query(db, query if dataset_id is None else query.where(Run.dataset_id == dataset_id))


def ready_ranking(run: Run, method: str) -> Ranking:
    if method not in METHODS:
        raise InputError(f"There is no method {method!r:.40}. The methods: {', '.join(METHODS)}.")
    if ranking := run.ranking(method):
        return ranking
    if run.job.active:
        raise ConflictError(f"Run {run.id} is still being mined, and its {method} ranking is not ready.")
    raise NotFoundError(f"Run {run.id} holds no {method} ranking. Add one to it first.")


def ready_log(run: Run) -> StoredLog:
    if run.log is None:
        raise ConflictError(f"Run {run.id} has no sessions to show: it is {run.status}.")
    return run.log


def segment_of(run: Run) -> Segment | None:
    return None if run.segment is None else TypeAdapter(Segment).validate_python(run.segment)


def delete_run(db: Session, run: Run) -> None:
    """Names, choices and ratings belong to the dataset, and stay."""
    queue.cancel(db, run.job)
    db.execute(delete(Run).where(Run.id == run.id))
    db.commit()


def _queue_rankings(db: Session, run: Run, rankings: list[MiningOptions]) -> None:
    dataset = run.dataset
    run.job = queue.enqueue(db, mine_run, {}, title=f"Mining {dataset.name}", dataset_id=dataset.id)
    db.add(run)
    db.flush()
    run.job.payload = {"run_id": run.id, "plan": [asdict(options) for options in rankings]}
    run.job.result = {"run_id": run.id, "page": f"/runs/{run.id}"}
