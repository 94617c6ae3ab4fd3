"""The task list: the few groups of operations that together explain a log.

The functions import their modules on use, so that reading a stored list does not load numba.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from taskmine.mining.tasks.model import Explanation, Occurrences, Task, TaskList, Variant
from taskmine.progress import Progress, silent

if TYPE_CHECKING:
    from taskmine.log import Log
    from taskmine.mining.options import MiningOptions

__all__ = ["Explanation", "Occurrences", "Task", "TaskList", "Variant", "explain", "locate", "mine"]


def mine(log: Log, options: MiningOptions, progress: Progress = silent) -> TaskList:
    """Find the log's tasks. The same log and options give the same list."""
    from taskmine.mining.tasks import pipeline

    return pipeline.mine(log, options, progress)


def locate(log: Log, tasks: Sequence[Task], background: Iterable[str] = ()) -> Occurrences:
    """The tasks' occurrences in any log. What is found in a session depends on no other session."""
    from taskmine.mining.tasks import locating

    return locating.locate(log, tasks, background)


def explain(log: Log, task_list: TaskList, operations: Iterable[str]) -> Explanation:
    """A set of operations' figures as a task, and why it is or is not in the log's list."""
    from taskmine.mining.tasks import explaining

    return explaining.explain(log, task_list, operations)
