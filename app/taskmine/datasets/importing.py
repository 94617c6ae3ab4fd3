"""From uploaded files to a stored dataset."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from secrets import token_hex
from typing import Any

from fastapi import UploadFile
from sqlalchemy.orm import Session

from taskmine.errors import InputError
from taskmine.jobs import queue
from taskmine.jobs.work import Work
from taskmine.log import Log
from taskmine.progress import part
from taskmine.reading import ReadingOptions, read_with_report
from taskmine.settings import Settings
from taskmine.store.logs import keep_in_memory, stage_log
from taskmine.store.packing import pack
from taskmine.store.tables.datasets import AS_IMPORTED, Dataset
from taskmine.store.tables.jobs import Job

LARGEST_UPLOAD = 8_000_000_000
LONGEST_NAME = 200


def start_import(
    db: Session, settings: Settings, uploads: Sequence[UploadFile], name: str, options: ReadingOptions
) -> Job:
    uploads = [upload for upload in uploads if upload.filename]
    if not uploads:
        raise InputError("Choose at least one file.")
    folder = token_hex(16)
    files: dict[str, str] = {}
    (settings.uploads / folder).mkdir()
    try:
        for number, upload in enumerate(uploads):
            shown = (
                str(upload.filename) if upload.filename not in files else f"{number + 1}/{upload.filename}"
            )
            files[shown] = f"{folder}/{number}"
            with (settings.uploads / files[shown]).open("wb") as saved:
                shutil.copyfileobj(upload.file, saved)
        name = (name.strip() or name_for(list(files)))[:LONGEST_NAME]
        payload = {"name": name, "files": files, "options": asdict(options)}
        job = queue.enqueue(db, import_files, payload, title=f"Importing {name}", upload=folder)
        db.commit()
    except BaseException:
        shutil.rmtree(settings.uploads / folder)
        raise
    return job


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
    report = {
        "files": list(files),
        "format": reading.format,
        "columns": reading.columns,
        "rows": asdict(reading.rows),
        "hints": [asdict(hint) for hint in reading.hints],
    }
    return Dataset(
        name=name, options=options, report=report, rejections=pack(reading.rejections)
    ), reading.log


@contextmanager
def finishing_import(work: Work, dataset: Dataset, log: Log) -> Iterator[dict[str, Any]]:
    """Store a new dataset. The body runs in the transaction that reveals it, and may add to the job's result."""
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
