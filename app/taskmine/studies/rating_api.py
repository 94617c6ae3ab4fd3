"""REST for raters. It is as blind as their pages: no rank, score, method, id or other person's answer."""

from taskmine.studies.examples import example, examples
from taskmine.studies.rating import Mine, Question, studies_of
from taskmine.studies.requests import NewAnswer
from taskmine.studies.schemas import AssignmentReply, BlindSession, BlindStudy
from taskmine.web.paging import Paged, PagedEvents
from taskmine.web.routing import Db, Me, api_router
from taskmine.web.schemas import Page

router = api_router("rating in a study", role="rater")


@router.get("/assignments", response_model=Page[BlindStudy])
def list_assignments(db: Db, me: Me, paging: Paged) -> object:
    """The studies that you are a rater in."""
    return paging.of_list(studies_of(db, me))


@router.get("/studies/{study_id}/assignment", response_model=AssignmentReply)
def get_assignment(mine: Mine) -> object:
    return mine


@router.get("/studies/{study_id}/questions", response_model=Page[Question])
def list_questions(mine: Mine, paging: Paged) -> object:
    """The patterns in your own order, with your answers."""
    return paging.of_list(mine.questions())


@router.get("/studies/{study_id}/questions/{position}")
def get_question(mine: Mine, position: int) -> Question:
    return mine.question(position)


@router.put("/studies/{study_id}/questions/{position}")
def answer_question(mine: Mine, position: int, body: NewAnswer) -> Question:
    mine.save(position, body)
    return mine.question(position)


@router.get("/studies/{study_id}/questions/{position}/sessions", response_model=Page[BlindSession])
def list_question_sessions(db: Db, mine: Mine, position: int, paging: Paged) -> object:
    return examples(db, mine.study, mine.pattern(position), paging)


@router.get("/studies/{study_id}/questions/{position}/sessions/{number}", response_model=Page[str])
def list_question_events(db: Db, mine: Mine, position: int, number: int, paging: PagedEvents) -> object:
    """One of those sessions, whole."""
    session = example(db, mine.study, mine.pattern(position), number)
    return paging.holding(session.names(paging.offset, paging.stop), session.length)
