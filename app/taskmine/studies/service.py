"""Finding, changing and deleting studies."""

from collections.abc import Sequence

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session, joinedload

from taskmine.errors import ConflictError, InputError, NotFoundError
from taskmine.store.tables.base import now
from taskmine.store.tables.studies import Answer, Rater, Study, StudyPattern
from taskmine.studies import raters
from taskmine.studies.requests import StudyChanges
from taskmine.web.paging import Paging, Slice


def list_studies(db: Session, dataset_id: int | None, paging: Paging) -> Slice[Study]:
    query = select(Study).options(joinedload(Study.dataset)).order_by(Study.id.desc())
    return paging.of_query(db, query if dataset_id is None else query.where(Study.dataset_id == dataset_id))


def tallies(db: Session, studies: Sequence[Study]) -> dict[int, tuple[int, int]]:
    """By study, how many real people have rated, and how many ratings they gave."""
    query = select(Rater.study_id, func.count(Rater.id.distinct()), func.count()).join(Answer)
    real = (Rater.source != raters.SIMULATED, Answer.value.is_not(None))
    rows = db.execute(
        query.where(Rater.study_id.in_([s.id for s in studies]), *real).group_by(Rater.study_id)
    )
    return {study.id: (0, 0) for study in studies} | {id_: (people, given) for id_, people, given in rows}


def patterns_of(db: Session, study: Study) -> Sequence[StudyPattern]:
    return db.scalars(select(StudyPattern).filter_by(study_id=study.id).order_by(StudyPattern.number)).all()


def pattern_of(db: Session, study: Study, number: int) -> StudyPattern:
    must_be_among(study, number)
    return db.get_one(StudyPattern, (study.id, number))


def must_be_among(study: Study, number: int) -> None:
    if not 1 <= number <= study.patterns:
        raise NotFoundError(f"There is no pattern {number}: this study has {study.patterns}.")


def must_be_open(study: Study) -> None:
    if study.closed:
        raise ConflictError("This study is closed, so it takes no more ratings.")


def change_study(db: Session, study: Study, changes: StudyChanges) -> None:
    if changes.title == "":
        raise InputError("A study needs a title.")
    study.title = changes.title or study.title
    if changes.instructions is not None:
        study.instructions = changes.instructions
    if changes.closed is not None:
        study.closed_at = (study.closed_at or now()) if changes.closed else None
    db.commit()


def delete_study(db: Session, study: Study) -> None:
    """Its ratings go with it. Names that were taken from it stay with the dataset."""
    raters.remove(db, Rater.study_id == study.id)
    db.execute(delete(Study).where(Study.id == study.id))
    db.commit()
