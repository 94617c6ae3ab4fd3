"""Storing a run that was mined elsewhere, with a sample of its log as the evidence."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict
from secrets import token_hex
from threading import Event, Thread

from sqlalchemy import Engine
from sqlalchemy.exc import OperationalError

from taskmine.errors import ConflictError
from taskmine.jobs import queue
from taskmine.jobs.work import LeaseLostError, Work
from taskmine.log import Log
from taskmine.mining import MiningOptions, Result
from taskmine.progress import Progress
from taskmine.recipe import Recipe
from taskmine.runs.storing import publish_ranking
from taskmine.settings import Settings
from taskmine.store.database import open_session
from taskmine.store.logs import keep_in_memory, stage_log
from taskmine.store.tables.base import now
from taskmine.store.tables.datasets import AS_IMPORTED, Dataset
from taskmine.store.tables.runs import Run

_INTERRUPTED = "Storing this run was interrupted. Delete it, and run `taskmine store` again."


def store_run(
    engine: Engine,
    settings: Settings,
    dataset: Dataset,
    sample: Log,
    options: MiningOptions,
    results: Sequence[tuple[MiningOptions, Result]],
    progress: Progress,
) -> int:
    """Store the sample as the dataset, and the results as its first run. Gives the run's id."""
    with _as_job(engine, settings, f"Storing {dataset.name}", progress) as (work, job_id):
        db = work.db
        dataset.staged_by = work.lease
        db.add(dataset)
        db.commit()
        stored = stage_log(db, sample, dataset_id=dataset.id, variant=AS_IMPORTED, lease=work.lease)
        keep_in_memory(stored, sample)
        run = Run(dataset_id=dataset.id, job_id=job_id, options=asdict(options), recipe=asdict(Recipe()))
        with work.publishing(dataset, stored):
            queue.attach(db, work.lease, dataset.id)
            run.log = stored
            db.add(run)
        for own_options, result in results:
            publish_ranking(work, run, sample, own_options, result)
        with work.finishing() as outcome:
            outcome.update(dataset_id=dataset.id, run_id=run.id, page=f"/runs/{run.id}")
        return run.id


def interrupted(work: Work) -> None:
    """What a worker makes of the job if the command dies: the results went with it."""
    raise ConflictError(_INTERRUPTED)


@contextmanager
def _as_job(engine: Engine, settings: Settings, title: str, progress: Progress) -> Iterator[tuple[Work, int]]:
    """A job that this process holds from the start, so that what it stages is safe from the sweeper."""
    lease, has_ended = token_hex(16), Event()

    def keep_lease() -> None:
        while not has_ended.wait(queue.LEASE.total_seconds() / 5):
            with suppress(OperationalError), open_session(engine) as db:
                queue.renew(db, lease)
                db.commit()

    with open_session(engine) as db:
        job = queue.enqueue(db, interrupted, {}, title=title)
        job.status, job.stage, job.lease, job.lease_until = "running", "Storing", lease, now() + queue.LEASE
        db.commit()
        keeper = Thread(target=keep_lease, daemon=True)
        keeper.start()
        try:
            yield Work(db, settings, lease, progress), job.id
        except LeaseLostError:
            raise ConflictError("Storing the run was cancelled from the app.") from None
        finally:
            has_ended.set()
            db.rollback()
            keeper.join()
            queue.end(db, queue.held(lease), "failed", error=_INTERRUPTED)  # Unless it has finished.
            db.commit()
