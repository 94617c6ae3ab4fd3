"""What `taskmine demo` sets up."""

from typing import Any

from sqlalchemy.orm import Session

from taskmine.demo import photo_editor_log
from taskmine.jobs.work import Work
from taskmine.mining import MiningOptions
from taskmine.server.intake import once, store_and_mine
from taskmine.store.tables.datasets import Dataset


def set_up_demo(db: Session) -> str:
    """Returns the page to start on."""
    return once(db, "demo", MiningOptions(), import_demo, {"name": "Photo editor"})


def import_demo(work: Work, name: str, fingerprint: str, mining: dict[str, Any]) -> None:
    work.progress("Generating the log", 0.1)
    store_and_mine(work, Dataset(name=name, synthetic=True), photo_editor_log(), fingerprint, mining)
