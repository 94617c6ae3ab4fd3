"""What `taskmine demo` sets up."""

import time
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskmine.datasets.importing import finishing_import
from taskmine.demo import photo_editor_log
from taskmine.jobs import queue
from taskmine.jobs.work import Work
from taskmine.mining import MiningOptions
from taskmine.runs.service import start_run
from taskmine.server.intake import once
from taskmine.store.database import fetch
from taskmine.store.tables.datasets import Dataset
from taskmine.store.tables.runs import Run
from taskmine.store.tables.studies import Study
from taskmine.studies.opening import OPENING, being_opened, prepare_study, store_study
from taskmine.studies.requests import Design
from taskmine.studies.simulated import add_simulated_ratings

FINGERPRINT = "demo"


def set_up_demo(db: Session) -> str:
    """Returns the page to start on."""
    page = once(db, FINGERPRINT, MiningOptions(), import_demo, {"name": "Photo editor"})
    if dataset := db.scalar(select(Dataset).filter_by(fingerprint=FINGERPRINT, staged_by=None)):
        _see_to_a_study(db, start_run(db, dataset, MiningOptions()))
        db.commit()
    return page


def import_demo(work: Work, name: str, fingerprint: str, mining: dict[str, Any]) -> None:
    work.progress("Generating the log", 0.1)
    dataset = Dataset(name=name, synthetic=True, fingerprint=fingerprint)
    with finishing_import(work, dataset, photo_editor_log()) as result:
        run = start_run(work.db, dataset, MiningOptions(**mining))
        _see_to_a_study(work.db, run)
        result.update(run_id=run.id, page=f"/runs/{run.id}")


def open_demo_study(work: Work, run_id: int) -> None:
    run = fetch(work.db, Run, run_id)
    if run.job.active:  # Another worker has it, or one that died and whose lease has yet to end.
        time.sleep(1)
        queue.release(work.db, work.lease, counts_as_attempt=False)
        work.db.commit()
        return
    study, chosen = prepare_study(work, run, Design())
    with work.finishing() as result:
        result.update(store_study(work.db, study, chosen))
        add_simulated_ratings(work.db, study, chosen)


def _see_to_a_study(db: Session, run: Run) -> None:
    coming = any(job.dataset_id == run.dataset_id for job in being_opened(db))
    if not coming and not db.scalar(select(Study.id).filter_by(dataset_id=run.dataset_id)):
        queue.enqueue(db, open_demo_study, {"run_id": run.id}, title=OPENING, dataset_id=run.dataset_id)
