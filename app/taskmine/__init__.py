"""Find the tasks that people perform in an application's logs."""

from importlib import import_module
from typing import TYPE_CHECKING

from taskmine.errors import TaskmineError

if TYPE_CHECKING:
    from taskmine import metrics
    from taskmine.log import Log
    from taskmine.mining import mine
    from taskmine.reading import read

__all__ = ["Log", "TaskmineError", "metrics", "mine", "read"]

_HOMES = {"Log": "taskmine.log", "mine": "taskmine.mining", "read": "taskmine.reading"}


def __getattr__(name: str) -> object:
    # Loaded on first use, so that `taskmine --help` pays for neither polars nor numba.
    if name == "metrics":
        return import_module("taskmine.metrics")
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'taskmine' has no attribute {name!r}")
