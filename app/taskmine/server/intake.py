"""Logs that the server is started with: imported and mined once per content and options."""

import hashlib
import os
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskmine.datasets.importing import finishing_import, name_for, read_files
from taskmine.errors import InputError
from taskmine.jobs import queue
from taskmine.jobs.work import Work
from taskmine.log import Log
from taskmine.mining import MiningOptions
from taskmine.reading import ReadingOptions
from taskmine.reading.files import list_files
from taskmine.runs.keys import digest_of
from taskmine.runs.service import start_run
from taskmine.store.tables.datasets import Dataset
from taskmine.store.tables.jobs import ACTIVE, Job


def take_in(db: Session, paths: Sequence[Path], reading: ReadingOptions, mining: MiningOptions) -> str:
    """See to it that these logs get mined. Returns the page to follow that on."""
    if missing := [path for path in paths if not path.exists()]:
        raise InputError(f"There is no file or folder {missing[0]}.")
    files = {shown: str(path.resolve()) for shown, path in list_files(paths).items()}
    fingerprint = digest_of([list(map(_content_digest, files.values())), asdict(reading)])
    name = Path(os.path.commonpath(list(files.values()))).name or name_for(list(files))
    payload = {"name": name, "files": files, "options": asdict(reading)}
    return once(db, fingerprint, mining, import_and_mine, payload)


def once(
    db: Session,
    fingerprint: str,
    mining: MiningOptions,
    handler: Callable[..., None],
    payload: dict[str, Any],
) -> str:
    """Mine the dataset with this fingerprint, first having `handler` make it if there is none."""
    dataset = db.scalar(
        select(Dataset).where(Dataset.fingerprint == fingerprint, Dataset.staged_by.is_(None))
    )
    if dataset:
        page = f"/runs/{start_run(db, dataset, mining).id}"
    else:
        payload = payload | {"fingerprint": fingerprint, "mining": asdict(mining)}
        waiting = db.scalars(select(Job).where(Job.status.in_(ACTIVE))).all()
        job = next((each for each in waiting if digest_of(each.payload) == digest_of(payload)), None)
        job = job or queue.enqueue(db, handler, payload, title=f"Importing {payload['name']}")
        page = f"/jobs/{job.id}"
    db.commit()
    return page


def import_and_mine(work: Work, fingerprint: str, mining: dict[str, Any], **source: Any) -> None:
    store_and_mine(work, *read_files(work, **source), fingerprint, mining)


def store_and_mine(work: Work, dataset: Dataset, log: Log, fingerprint: str, mining: dict[str, Any]) -> None:
    dataset.fingerprint = fingerprint
    with finishing_import(work, dataset, log) as result:
        run = start_run(work.db, dataset, MiningOptions(**mining))
        result.update(run_id=run.id, page=f"/runs/{run.id}")


def _content_digest(path: str) -> str:
    with Path(path).open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
