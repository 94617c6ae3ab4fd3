"""The sessions that a study shows for a pattern. Nothing here depends on which ranking chose it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sqlalchemy.orm import Session

from taskmine.errors import NotFoundError
from taskmine.mining.evidence import windows
from taskmine.store.logs import contents
from taskmine.store.sessions import load_sessions
from taskmine.store.tables.studies import Study, StudyPattern
from taskmine.studies.design import EVIDENCE_METHOD
from taskmine.web.paging import Paging, Slice
from taskmine.web.steps import Excerpt, Marker

CONTEXT_EVENTS = 20
LONGEST_EXTRACT = 200


@dataclass(frozen=True)
class Example:
    """A session, known only by its number in the sample."""

    number: int
    events: NDArray[np.integer]
    window: tuple[int, int]  # Its first.
    marker: Marker

    @property
    def excerpt(self) -> Excerpt:
        return self.marker.excerpt(self.events, *self.window)

    @property
    def length(self) -> int:
        return len(self.events)

    @property
    def offset(self) -> int:
        return max(0, self.window[0] - CONTEXT_EVENTS)

    @property
    def operations(self) -> list[str]:
        stop = min(self.window[1] + CONTEXT_EVENTS, self.offset + LONGEST_EXTRACT)
        return self.names(self.offset, stop)

    def names(self, start: int, stop: int) -> list[str]:
        return [self.marker.operations[code] for code in self.events[start:stop].tolist()]


def examples(db: Session, study: Study, pattern: StudyPattern, paging: Paging) -> Slice[Example]:
    layout = contents(study.log)
    marker = Marker(layout.operations, layout.codes(pattern.operations))
    sessions = load_sessions(db, study.log, pattern.sample[paging.offset : paging.stop])
    items = [
        Example(
            number, each.events, windows(each.events, sorted(marker.members), EVIDENCE_METHOD)[1][0], marker
        )
        for number, each in enumerate(sessions, paging.offset + 1)
    ]
    return paging.holding(items, len(pattern.sample))


def example(db: Session, study: Study, pattern: StudyPattern, number: int) -> Example:
    if not 1 <= number <= len(pattern.sample):
        raise NotFoundError(f"There is no session {number} for this pattern.")
    return examples(db, study, pattern, Paging(number - 1, 1)).items[0]
