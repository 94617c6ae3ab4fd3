"""The table of methods. The command line, the API and the forms take their choices from it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Method:
    module: str  # Under taskmine.mining; imported on use, since it loads numba.
    title: str
    summary: str
    score_name: str
    score_meaning: str
    ordered: bool = False


METHODS = {
    "tasks": Method(
        "tasks",
        "Tasks",
        "The few different groups of operations that together explain the log.",
        "Bits saved",
        "How much shorter the log becomes when this task is written as one step.",
    ),
    "cohesion": Method(
        "cohesion",
        "Cohesion",
        "Frequent sets of operations, ranked by how little else comes between them.",
        "Cohesion",
        "The number of operations, less the median number of other events that come between them.",
    ),
}
DEFAULT_METHOD = "tasks"
