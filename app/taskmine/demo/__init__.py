"""A synthetic photo-editor log of the paper's shape, and the truth planted in it."""

from taskmine.demo.generate import PlantedLog, photo_editor_log, planted_log
from taskmine.demo.tasks import EARLY_SESSIONS, GROUPS, PUBLISH, TASKS, PlantedTask

__all__ = [
    "EARLY_SESSIONS",
    "GROUPS",
    "PUBLISH",
    "TASKS",
    "PlantedLog",
    "PlantedTask",
    "photo_editor_log",
    "planted_log",
]
