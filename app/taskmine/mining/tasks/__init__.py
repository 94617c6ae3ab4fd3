"""The task list: the few groups of operations that together explain a log."""

from taskmine.mining.tasks.model import Explanation, Occurrences, Task, TaskList, Variant

__all__ = ["Explanation", "Occurrences", "Task", "TaskList", "Variant"]
