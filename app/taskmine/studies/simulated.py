"""Made-up raters for the demo, so that its results pages have something to show."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy.orm import Session

from taskmine.demo import TASKS
from taskmine.store.tables.studies import Answer, Rater, Study
from taskmine.studies.design import Candidate
from taskmine.studies.raters import SIMULATED

RATERS = 10
NOISE = 0.7  # In points of the scale.


def add_simulated_ratings(db: Session, study: Study, patterns: Sequence[Candidate]) -> None:
    """Each rating is the pattern's likeness to the nearest planted task, plus noise. No rank plays a part."""
    random = np.random.default_rng(study.seed)
    nearest = [
        max((_likeness(set(pattern.operations), set(task.steps)), task.name) for task in TASKS)
        for pattern in patterns
    ]
    for count in range(1, RATERS + 1):
        rater = Rater(study_id=study.id, name=f"Simulated rater {count}", source=SIMULATED)
        leniency = random.normal(0, NOISE / 2)
        for number, (likeness, name) in enumerate(nearest, 1):
            value = int(np.clip(round(5 * likeness + leniency + random.normal(0, NOISE)), 1, 5))
            db.add(Answer(rater=rater, number=number, value=value, description=name if value > 3 else ""))


def _likeness(first: set[str], second: set[str]) -> float:
    return len(first & second) / len(first | second)
