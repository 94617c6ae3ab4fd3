"""From a run and a design to a study that is ready to rate."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskmine.errors import ConflictError, InputError
from taskmine.jobs import queue
from taskmine.jobs.work import Work
from taskmine.log import Log
from taskmine.mining import METHODS, MiningOptions
from taskmine.mining.result import Pattern, Result
from taskmine.progress import part
from taskmine.runs.entries import listed_patterns
from taskmine.runs.keys import pattern_key
from taskmine.runs.mining import ensure_ranking
from taskmine.runs.service import ready_log, ready_ranking
from taskmine.store.database import fetch
from taskmine.store.logs import load_log
from taskmine.store.tables.datasets import Dataset
from taskmine.store.tables.jobs import ACTIVE, Job
from taskmine.store.tables.runs import Ranking, Run, StoredPattern
from taskmine.store.tables.studies import Study, StudyPattern
from taskmine.studies.design import Candidate, Operations, candidates
from taskmine.studies.requests import Design

OPENING = "Opening a study"

# Assumptions, for the estimate of effort.
SECONDS_PER_SESSION = 2
SECONDS_PER_ANSWER = 20


@dataclass(frozen=True)
class Effort:
    """For one rater. Patterns that a ranking yet to be mined shares with the others will make it less."""

    patterns: int
    minutes: int


def minutes_for(patterns: int, sessions_to_see: int) -> int:
    return math.ceil(patterns * (SECONDS_PER_ANSWER + SECONDS_PER_SESSION * sessions_to_see) / 60)


def expected_effort(db: Session, run: Run, design: Design) -> Effort:
    mined = [ranking.id for method in design.methods if (ranking := run.ranking(method))]
    tops = select(StoredPattern.key).where(
        StoredPattern.ranking_id.in_(mined), StoredPattern.position < design.k
    )
    patterns = len(set(db.scalars(tops))) + design.k * (len(design.methods) - len(mined)) + design.controls
    return Effort(patterns, minutes_for(patterns, design.sessions_to_see))


def start_study(db: Session, run: Run, design: Design) -> Job:
    if run.job.active:
        raise ConflictError("This run is still being mined. Start the study when it has ended.")
    ready_ranking(run, "cohesion")
    payload = {"run_id": run.id, "design": design.model_dump(include=set(Design.model_fields))}
    # A double click opens one study.
    job = next((job for job in being_opened(db) if job.payload == payload), None)
    job = job or queue.enqueue(db, open_study, payload, title=OPENING, dataset_id=run.dataset_id)
    db.commit()
    return job


def being_opened(db: Session) -> Sequence[Job]:
    return db.scalars(select(Job).where(Job.title == OPENING, Job.status.in_(ACTIVE)).order_by(Job.id)).all()


def open_study(work: Work, run_id: int, design: dict[str, Any]) -> None:
    study, chosen = prepare_study(work, fetch(work.db, Run, run_id), Design(**design))
    with work.finishing() as result:
        result.update(store_study(work.db, study, chosen))


def prepare_study(work: Work, run: Run, design: Design) -> tuple[Study, list[Candidate]]:
    """Mine any ranking that the run lacks, and choose the patterns."""
    cohesion = ready_ranking(run, "cohesion")
    mining = replace(work, progress=part(work.progress, 0, 0.7))
    rankings = [ensure_ranking(mining, run, _options_like(cohesion, method)) for method in design.methods]
    notes = [
        f"{METHODS[r.method].title} lists no pattern, so it is left out." for r in rankings if not r.listed
    ]
    rankings = [ranking for ranking in rankings if ranking.listed]
    notes += [f"{METHODS[r.method].title}: {' '.join(r.notes)}" for r in rankings if not r.complete]

    work.progress("Choosing the patterns", 0.7)
    log = load_log(work.db, ready_log(run))
    results = [_as_result(work.db, ranking) for ranking in rankings]
    controls = _controls(log, cohesion, results, design)
    chosen = candidates(log, results, design.k, controls, design.seed)
    if len(chosen) == len(controls):
        raise InputError("These rankings list no pattern to rate. Try a run with a lower support.")
    if len(controls) < design.controls:
        notes.append(f"Only {len(controls)} of the {design.controls} random controls could be found.")
    study = Study(
        **design.model_dump(include={"instructions", "k", "seed", "sessions_to_see"}),
        dataset_id=run.dataset_id,
        log_id=run.log_id,
        run_id=run.id,
        title=design.title or default_title(run),
        patterns=len(chosen),
        controls=len(controls),
        rankings=[{"method": ranking.method, "listed": ranking.listed} for ranking in rankings],
        notes=notes,
    )
    return study, chosen


def store_study(db: Session, study: Study, chosen: list[Candidate]) -> dict[str, Any]:
    """Returns the job's result."""
    db.add(study)
    db.flush()
    db.add_all(
        StudyPattern(
            study_id=study.id, number=number, key=pattern_key(each.operations, ordered=False), **asdict(each)
        )
        for number, each in enumerate(chosen, 1)
    )
    return {"study_id": study.id, "page": f"/studies/{study.id}"}


def default_title(run: Run) -> str:
    return "Which of these are tasks?" if names_a_file(run.dataset) else f"Tasks in {run.dataset.name}"[:200]


def names_a_file(dataset: Dataset) -> bool:
    """In a log of a file per user, the files' names are ids, and the dataset is named after the first."""
    files = dataset.report.get("files", [])
    return len(files) > 1 and any(name.rpartition("/")[2] in dataset.name for name in files)


def _options_like(cohesion: Ranking, method: str) -> MiningOptions:
    """As in the paper, every ranking orders the same frequent itemsets."""
    given = MiningOptions(**cohesion.options)
    share = given.min_support or (cohesion.min_support and cohesion.min_support / cohesion.sessions)
    return MiningOptions(
        method=method,
        min_support=share,
        min_size=given.min_size,
        max_size=given.max_size,
        budget=given.budget,
    )


def _as_result(db: Session, ranking: Ranking) -> Result:
    patterns = [
        Pattern(
            rank=row.rank or 0, operations=tuple(row.operations), score=row.score or 0, support=row.support
        )
        for row in listed_patterns(db, ranking)
    ]
    return Result(method=ranking.method, patterns=patterns, sessions=ranking.sessions)


def _controls(log: Log, cohesion: Ranking, rankings: list[Result], design: Design) -> list[Operations]:
    from taskmine.studies.controls import draw_controls  # It loads numba, which only the worker needs.

    bounds = MiningOptions(**cohesion.options).bounds()
    return draw_controls(
        log,
        design.controls,
        # The stored log is a sample if the counting was done on a cluster.
        min_support=math.ceil((cohesion.min_support or 1) * len(log) / cohesion.sessions),
        sizes=range(bounds.min_size, bounds.max_size + 1),
        taken={each.operations for ranking in rankings for each in ranking.patterns if each.rank <= design.k},
        seed=design.seed,
    )
