"""Pages of a study's results."""

from typing import Annotated

from fastapi import Form, Request, Response
from sqlalchemy import select

from taskmine.store.database import fetch
from taskmine.store.tables.runs import Ranking, StoredPattern
from taskmine.store.tables.studies import Study
from taskmine.studies import results, service
from taskmine.studies.examples import example, examples
from taskmine.studies.requests import TaskName
from taskmine.web.paging import Offset, Paging
from taskmine.web.routing import Db, page_router
from taskmine.web.steps import Place
from taskmine.web.templating import render

router = page_router()

PATTERNS_ON_A_PAGE = 30
ANSWERS_ON_A_PAGE = 25


@router.get("/studies/{study_id}/results")
def results_page(
    request: Request, db: Db, study_id: int, simulated: bool = False, offset: Offset = 0
) -> Response:
    study = fetch(db, Study, study_id)
    found = results.results_of(db, study, simulated=simulated)
    return render(
        request,
        "studies/results.html",
        study=study,
        simulated=simulated,
        has_simulated=results.has_simulated(db, study),
        evaluation=found.evaluation,
        patterns=Paging(offset, PATTERNS_ON_A_PAGE).of_list(found.patterns),
    )


@router.get("/studies/{study_id}/patterns/{number}")
def study_pattern_page(
    request: Request, db: Db, study_id: int, number: int, simulated: bool = False, offset: Offset = 0
) -> Response:
    study = fetch(db, Study, study_id)
    pattern = service.pattern_of(db, study, number)
    listed = results.results_of(db, study, simulated=simulated).patterns
    answers = results.ratings_query(study, simulated=simulated, number=number)
    in_run = select(Ranking.method, StoredPattern.id).join(Ranking).where(StoredPattern.key == pattern.key)
    in_run = in_run.where(Ranking.run_id == study.run_id, Ranking.staged_by.is_(None))
    return render(
        request,
        "studies/pattern.html",
        study=study,
        simulated=simulated,
        pattern=next(each for each in listed if each.number == number),
        answers=Paging(offset, ANSWERS_ON_A_PAGE).of_query(db, answers),
        examples=examples(db, study, pattern, Paging(0, study.sessions_to_see)),
        in_run=dict(db.execute(in_run).all()),
    )


@router.get("/studies/{study_id}/patterns/{number}/sessions/{session}")
def unfolded_study_steps(
    request: Request,
    db: Db,
    study_id: int,
    number: int,
    session: int,
    start: Offset,
    stop: Offset,
    place: Place,
) -> Response:
    study = fetch(db, Study, study_id)
    found = example(db, study, service.pattern_of(db, study, number), session)
    pieces = found.marker.unfold(found.events, start, stop, place)
    return render(request, "macros/unfolded.html", pieces=pieces, url=request.url.path)


@router.post("/studies/{study_id}/patterns/{number}/name")
def name_button(
    request: Request, db: Db, study_id: int, number: int, form: Annotated[TaskName, Form()]
) -> Response:
    study = fetch(db, Study, study_id)
    results.name_task(db, study, service.pattern_of(db, study, number), form.name)
    return render(request, "studies/name.html", name=form.name)
