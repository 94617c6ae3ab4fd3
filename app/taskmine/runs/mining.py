"""The job that mines a run."""

from dataclasses import asdict, replace
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import select

from taskmine.analysis.segments import Segment
from taskmine.errors import InputError
from taskmine.jobs.work import Work
from taskmine.mining import MiningOptions, mine
from taskmine.progress import part
from taskmine.recipe import Recipe
from taskmine.runs.keys import digest_of
from taskmine.runs.storing import publish_ranking
from taskmine.store.database import fetch
from taskmine.store.logs import keep_in_memory, load_log, stage_log
from taskmine.store.tables.datasets import Dataset, StoredLog
from taskmine.store.tables.runs import Ranking, Run


def mine_run(work: Work, run_id: int, plan: list[dict[str, Any]]) -> None:
    run = fetch(work.db, Run, run_id)
    for number, options in enumerate(plan):
        share = part(work.progress, number / len(plan), (number + 1) / len(plan))
        ensure_ranking(replace(work, progress=share), run, MiningOptions(**options))


def ensure_ranking(work: Work, run: Run, options: MiningOptions) -> Ranking:
    """The run's ranking by this method, mined and shown now unless an earlier attempt got that far."""
    if ranking := run.ranking(options.method):
        return ranking
    work.progress("Loading the log", 0)
    log = load_log(work.db, run.log or _prepare_log(work, run))
    result = mine(log, progress=part(work.progress, 0, 0.8), **asdict(options))
    return publish_ranking(work, run, log, options, result)


def cleaned_log(
    work: Work, dataset: Dataset, recipe: dict[str, Any], segment: dict[str, Any] | None
) -> StoredLog:
    """The log that a recipe and a segment leave. Runs that agree on those share it."""
    if not (segment or any(recipe.values())):
        return dataset.log
    variant = digest_of([recipe, segment])
    same = select(StoredLog).filter_by(dataset_id=dataset.id, variant=variant, staged_by=None)
    if stored := work.db.scalar(same):
        return stored
    log = Recipe(**recipe).apply(load_log(work.db, dataset.log))
    if segment:  # After the recipe, since it names operations as a run's pages show them.
        log = log.select_sessions(TypeAdapter(Segment).validate_python(segment).select(log))
        if not len(log):
            raise InputError("The segment holds no session, so there is nothing to mine.")
    stored = stage_log(work.db, log, dataset_id=dataset.id, variant=variant, lease=work.lease)
    with work.publishing(stored):
        keep_in_memory(stored, log)
    return stored


def _prepare_log(work: Work, run: Run) -> StoredLog:
    stored = cleaned_log(work, run.dataset, run.recipe, run.segment)
    with work.publishing():
        run.log = stored
    return stored
