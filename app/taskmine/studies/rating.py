"""A study as one rater sees it. Patterns go by their place in that rater's own order, and by nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import Depends
from sqlalchemy import select
from sqlalchemy.orm import Session

from taskmine.errors import NotFoundError
from taskmine.runs.keys import digest_of
from taskmine.store.database import fetch, upsert
from taskmine.store.tables.accounts import Person
from taskmine.store.tables.base import now
from taskmine.store.tables.studies import Answer, Rater, Study, StudyPattern
from taskmine.studies import raters, service
from taskmine.studies.opening import minutes_for
from taskmine.studies.requests import NewAnswer
from taskmine.web.routing import Db, Me


@dataclass(frozen=True)
class Question:
    position: int
    operations: list[str]
    status: Literal["open", "skipped", "rated"] = "open"
    value: int | None = None
    description: str = ""
    reason: str = ""
    sessions_seen: int | None = None


class Assignment:
    """Analysts may rate in any study, and become its raters with their first answer."""

    def __init__(self, db: Session, study: Study, person: Person) -> None:
        self.db, self.study, self.person = db, study, person
        self.rater = raters.rater_for(db, study, person)
        if self.rater is None and not person.may_act_as("analyst"):
            # Word for word what a missing study gives, so that a rater cannot tell which others exist.
            raise NotFoundError(f"There is no study {study.id}. It may have been deleted.")
        # Sorting by a hash is a shuffle that no library's upgrade can change in the middle of a study.
        shuffle = [study.seed, study.id, person.id]
        self.numbers = sorted(range(1, study.patterns + 1), key=lambda number: digest_of([*shuffle, number]))
        own = select(Answer).filter_by(rater_id=self.rater.id if self.rater else 0)
        self.answers = {answer.number: answer for answer in db.scalars(own)}

    @property
    def rated(self) -> int:
        return len(self._positions("rated"))

    @property
    def skipped(self) -> int:
        return len(self._positions("skipped"))

    @property
    def minutes_left(self) -> int:
        return minutes_for(len(self._positions("open")), self.study.sessions_to_see)

    @property
    def resume_at(self) -> int | None:
        """The first pattern without an answer, else the first that was skipped."""
        return next(iter(self._positions("open") + self._positions("skipped")), None)

    def after(self, position: int) -> int | None:
        """Where Next leads. Once all have been met, it passes over the rated ones. None is the end."""
        if position < self.study.patterns and self._positions("open"):
            return position + 1
        return next((each for each in self._positions("skipped") if each > position), None)

    def pattern(self, position: int) -> StudyPattern:
        service.must_be_among(self.study, position)
        return service.pattern_of(self.db, self.study, self.numbers[position - 1])

    def question(self, position: int) -> Question:
        return self._question(position, self.pattern(position))

    def questions(self) -> list[Question]:
        patterns = service.patterns_of(self.db, self.study)
        return [self._question(place, patterns[number - 1]) for place, number in enumerate(self.numbers, 1)]

    def save(self, position: int, given: NewAnswer) -> None:
        pattern = self.pattern(position)
        service.must_be_open(self.study)
        self.rater = self.rater or raters.enrol(self.db, self.study, self.person, self.person.name)
        values = given.model_dump(include=set(NewAnswer.model_fields), exclude_none=True)
        values |= {"value": given.value, "updated_at": now()}
        if given.sessions_seen is not None:
            before = self._question(position, pattern).sessions_seen or 0
            values["sessions_seen"] = max(before, min(given.sessions_seen, len(pattern.sample)))
        key = {"rater_id": self.rater.id, "number": pattern.number}
        upsert(self.db, Answer, key, values)
        self.answers[pattern.number] = self.db.get_one(Answer, key, populate_existing=True)
        self.db.commit()

    def _status(self, number: int) -> Literal["open", "skipped", "rated"]:
        answer = self.answers.get(number)
        return "rated" if answer and answer.value else "skipped" if answer and answer.skipped else "open"

    def _positions(self, status: str) -> list[int]:
        return [place for place, number in enumerate(self.numbers, 1) if self._status(number) == status]

    def _question(self, position: int, pattern: StudyPattern) -> Question:
        if (answer := self.answers.get(pattern.number)) is None:
            return Question(position, pattern.operations)
        said = (answer.value, answer.description, answer.reason, answer.sessions_seen)
        return Question(position, pattern.operations, self._status(pattern.number), *said)


def studies_of(db: Session, person: Person) -> Sequence[Study]:
    return db.scalars(select(Study).join(Rater).where(Rater.person_id == person.id).order_by(Study.id)).all()


def _assignment(db: Db, me: Me, study_id: int) -> Assignment:
    return Assignment(db, fetch(db, Study, study_id), me)


Mine = Annotated[Assignment, Depends(_assignment)]
