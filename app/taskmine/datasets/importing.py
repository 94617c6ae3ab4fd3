"""From uploaded files to a stored dataset."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import polars as pl
from sqlalchemy import select
from sqlalchemy.orm import Session

from taskmine.datasets.uploads import LONGEST_NAME, Upload
from taskmine.jobs import queue
from taskmine.jobs.sweep import remove_upload
from taskmine.jobs.work import Work
from taskmine.log import Log
from taskmine.progress import part
from taskmine.reading import ReadingOptions, read_with_report
from taskmine.reading.accounts import REJECTIONS
from taskmine.reading.report import Reading
from taskmine.settings import Settings
from taskmine.store.logs import keep_in_memory, stage_log
from taskmine.store.packing import pack, unpack
from taskmine.store.tables.datasets import AS_IMPORTED, Dataset
from taskmine.store.tables.jobs import ACTIVE, Job

_REJECTIONS_SHOWN = 5


def start_import(db: Session, upload: Upload, name: str, options: ReadingOptions, *, may_retry: bool) -> Job:
    """With `may_retry`, the files outlive a failed job, so that other options need no second upload."""
    if running := _import_of(db, upload):  # A second click.
        return running
    name = ("".join(filter(str.isprintable, name)).strip() or name_for(upload.names))[:LONGEST_NAME]
    files = {shown: f"{upload.id}/{path.name}" for shown, path in upload.paths.items()}
    payload = {"name": name, "files": files, "options": asdict(options)}
    job = queue.enqueue(
        db,
        import_files,
        payload,
        title=f"Importing {name}",
        upload=upload.id,
        upload_outlives_failure=may_retry,
    )
    db.commit()
    return job


def discard(db: Session, settings: Settings, upload: Upload) -> None:
    if running := _import_of(db, upload):
        queue.cancel(db, running)
    remove_upload(settings, upload.id)


def _import_of(db: Session, upload: Upload) -> Job | None:
    return db.scalar(select(Job).where(Job.status.in_(ACTIVE), Job.upload == upload.id))


def rejections_of(dataset: Dataset) -> pl.DataFrame:
    return unpack(dataset.rejections) if dataset.rejections else REJECTIONS.to_frame()


def name_for(files: Sequence[str]) -> str:
    first = Path(files[0]).name
    return first if len(files) == 1 else f"{first} and {len(files) - 1:,} more"


def import_files(work: Work, name: str, files: dict[str, str], options: dict[str, Any]) -> None:
    with finishing_import(work, *read_files(work, name, files, options)):
        pass


def read_files(work: Work, name: str, files: dict[str, str], options: dict[str, Any]) -> tuple[Dataset, Log]:
    """Read files, given as shown name -> path under uploads/ (or absolute, from the command line)."""
    paths = {shown: work.settings.uploads / path for shown, path in files.items()}
    reading = read_with_report(paths, ReadingOptions(**options), part(work.progress, 0, 0.8))
    return dataset_of(name, list(files), options, reading), reading.log


def dataset_of(name: str, files: Sequence[str], options: dict[str, Any], reading: Reading) -> Dataset:
    report = {
        "files": list(files),
        "format": reading.format,
        "columns": reading.columns,
        "rows": asdict(reading.rows),
        "has_session_ids": reading.has_session_ids,
        "first_rejections": reading.rejections.head(_REJECTIONS_SHOWN).to_dicts(),
        "hints": [asdict(hint) for hint in reading.hints],
    }
    return Dataset(name=name, options=options, report=report, rejections=pack(reading.rejections))


@contextmanager
def finishing_import(work: Work, dataset: Dataset, log: Log) -> Iterator[dict[str, Any]]:
    """Store a new dataset. The body runs in the transaction that reveals it, and may add to the result."""
    work.progress("Storing the sessions", 0.8)
    dataset.staged_by = work.lease
    work.db.add(dataset)
    work.db.commit()
    stored = stage_log(work.db, log, dataset_id=dataset.id, variant=AS_IMPORTED, lease=work.lease)
    with work.finishing(dataset, stored) as result:
        queue.attach(work.db, work.lease, dataset.id)
        result.update(dataset_id=dataset.id, page=f"/datasets/{dataset.id}")
        yield result
    keep_in_memory(stored, log)
