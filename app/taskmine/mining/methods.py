"""The table of methods. The command line, the API and the forms take their choices from it."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Window:
    """Which stretch of a session is a pattern's evidence, and what is counted in it."""

    unit: str  # What the count per session counts, in the singular.
    meaning: str


FEWEST_OUTLIERS = Window(
    "outlier", "The longest stretch that holds the pattern with the fewest other events."
)
SHORTEST = Window(
    "extra event",
    "The shortest stretch that holds the pattern. Other events and repeats both count as extra.",
)
UNBROKEN = Window("extra event", "The operations one straight after another.")


@dataclass(frozen=True, kw_only=True)
class Method:
    module: str  # Under taskmine.mining; imported on use, since it loads numba.
    title: str
    summary: str
    score_name: str
    score_meaning: str
    ordered: bool = False
    window: Window = FEWEST_OUTLIERS
    scored_by: Literal["cohesion", "ratio", "support"] = "cohesion"  # Only a ratio heeds --min-ratio.
    # Defaults for the options of the same names. The task list sets its own.
    min_size: int = 3
    max_size: int = 10
    min_score: float = 0
    top: int = 200


METHODS = {
    "tasks": Method(
        module="tasks",
        title="Tasks",
        summary="The few different groups of operations that together explain the log.",
        score_name="Bits saved",
        score_meaning="How much shorter the log becomes when this task is written as one step.",
    ),
    "cohesion": Method(
        module="cohesion",
        title="Cohesion",
        summary="Frequent sets of operations, ranked by how little else comes between them.",
        score_name="Cohesion",
        score_meaning="The number of operations, less the median number of other events between them.",
        min_score=2,
    ),
    "ordered-cohesion": Method(
        module="ordered_cohesion",
        title="Ordered cohesion",
        summary="Operations in a fixed order, ranked by how little else comes between them.",
        score_name="Cohesion",
        score_meaning="The number of steps, less the median number of other events between them.",
        ordered=True,
        min_score=2,
    ),
    "cohesive-itemsets": Method(
        module="cohesive_itemsets",
        title="Cohesive itemsets",
        summary="Frequent sets of operations, ranked by how short a stretch holds them.",
        score_name="Ratio",
        score_meaning="The number of operations over the mean length of the shortest stretch with them all.",
        window=SHORTEST,
        scored_by="ratio",
    ),
    "itemsets": Method(
        module="itemsets",
        title="Itemsets",
        summary="Sets of operations, ranked by how many sessions hold them, however far apart.",
        score_name="Support",
        score_meaning="The number of sessions that hold every operation, anywhere.",
        window=SHORTEST,
        scored_by="support",
    ),
    "sequences": Method(
        module="sequences",
        title="Sequences",
        summary="Operations in a fixed order, ranked by how many sessions hold them, however far apart.",
        score_name="Support",
        score_meaning="The number of sessions that hold the operations in this order, with anything between.",
        ordered=True,
        window=SHORTEST,
        scored_by="support",
    ),
    "episodes": Method(
        module="episodes",
        title="Episodes",
        summary="Operations in a fixed order, ranked by how short a stretch holds them.",
        score_name="Ratio",
        score_meaning="The number of steps over the mean length of the shortest stretch that holds them.",
        ordered=True,
        window=SHORTEST,
        scored_by="ratio",
        max_size=4,  # Every order counts apart, so each further step costs several times as much.
    ),
    "ngrams": Method(
        module="ngrams",
        title="N-grams",
        summary="Operations one straight after another, ranked by how many sessions hold them.",
        score_name="Support",
        score_meaning="The number of sessions that hold exactly this run of operations.",
        ordered=True,
        window=UNBROKEN,
        scored_by="support",
        min_size=2,
    ),
}
DEFAULT_METHOD = "tasks"
