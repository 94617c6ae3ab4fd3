"""The pages that raters see."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response

from taskmine.accounts.service import add_person
from taskmine.accounts.signin import signed_in
from taskmine.errors import InputError
from taskmine.studies import raters, service
from taskmine.studies.examples import example, examples
from taskmine.studies.opening import minutes_for
from taskmine.studies.rating import Mine, studies_of
from taskmine.studies.requests import Name, NewAnswer
from taskmine.web.paging import Offset, Paging
from taskmine.web.routing import Db, Me, page_router, redirect
from taskmine.web.steps import Place
from taskmine.web.templating import render

router = page_router(role="rater")
open_pages = APIRouter(include_in_schema=False)

MORE_SESSIONS = 10


class AnswerForm(NewAnswer):
    go: Literal["stay", "next", "skip", "back"] = "stay"


@open_pages.get("/join/{secret}")
def join_page(request: Request, db: Db, secret: str) -> Response:
    """It makes nobody a rater, since chat and mail programs open links to preview them."""
    study, person = raters.shared_study(db, secret), request.state.person
    if person and raters.rater_for(db, study, person):
        return redirect(request, f"/studies/{study.id}/rate")
    minutes = minutes_for(study.patterns, study.sessions_to_see)
    return render(request, "studies/join.html", study=study, minutes=minutes)


@open_pages.post("/join/{secret}")
def join_button(request: Request, db: Db, secret: str, name: Annotated[Name, Form()] = "") -> Response:
    study, known = raters.shared_study(db, secret), request.state.person
    service.must_be_open(study)
    person, start = known or add_person(db, name, "rater"), f"/studies/{study.id}/rate/1"
    if not raters.rater_for(db, study, person):
        raters.enrol(db, study, person, name or person.name)
    if known is None:
        return signed_in(request, db, person, start)
    db.commit()
    return redirect(request, start)


@router.get("/rate")
def assignments_page(request: Request, db: Db, me: Me) -> Response:
    studies = studies_of(db, me)
    if len(studies) == 1:
        return redirect(request, f"/studies/{studies[0].id}/rate")
    return render(request, "studies/assignments.html", studies=studies)


@router.get("/studies/{study_id}/rate")
def assignment_page(request: Request, mine: Mine) -> Response:
    questions = mine.questions() if mine.answers else []
    return render(request, "studies/assignment.html", mine=mine, study=mine.study, questions=questions)


@router.get("/studies/{study_id}/rate/{position}")
def question_page(request: Request, db: Db, mine: Mine, position: int) -> Response:
    found = examples(db, mine.study, mine.pattern(position), Paging(0, mine.study.sessions_to_see))
    question = mine.question(position)
    return render(
        request, "studies/question.html", mine=mine, study=mine.study, question=question, examples=found
    )


@router.post("/studies/{study_id}/rate/{position}")
def answer_form(request: Request, mine: Mine, position: int, form: Annotated[AnswerForm, Form()]) -> Response:
    value = None if form.go == "skip" else form.value
    skipped = form.go == "skip" or (value is None and mine.question(position).status == "skipped")
    # An emptied field arrives as no field at all, and must still replace what was there.
    texts = {"description": form.description or "", "reason": form.reason or ""}
    mine.save(position, form.model_copy(update={"value": value, "skipped": skipped, **texts}))
    if form.go == "stay":
        return Response(status_code=204)
    if form.go == "next" and value is None:
        raise InputError("Choose a rating from 1 to 5, or skip this one.")
    following = position - 1 if form.go == "back" else mine.after(position)
    return redirect(request, f"/studies/{mine.study.id}/rate" + (f"/{following}" if following else ""))


@router.get("/studies/{study_id}/rate/{position}/sessions")
def more_sessions(request: Request, db: Db, mine: Mine, position: int, offset: Offset = 0) -> Response:
    found = examples(db, mine.study, mine.pattern(position), Paging(offset, MORE_SESSIONS))
    return render(request, "studies/more_sessions.html", examples=found, url=request.url.path)


@router.get("/studies/{study_id}/rate/{position}/sessions/{number}")
def unfolded_question_steps(
    request: Request,
    db: Db,
    mine: Mine,
    position: int,
    number: int,
    start: Offset,
    stop: Offset,
    place: Place,
) -> Response:
    session = example(db, mine.study, mine.pattern(position), number)
    pieces = session.marker.unfold(session.events, start, stop, place)
    return render(request, "macros/unfolded.html", pieces=pieces, url=request.url.path)
