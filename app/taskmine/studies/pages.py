"""Pages for analysts: setting a study up, inviting raters and following them."""

from typing import Annotated
from urllib.parse import urlsplit

from fastapi import Form, Query, Request, Response, UploadFile
from pydantic import ValidationError

from taskmine.errors import InputError
from taskmine.store.database import fetch
from taskmine.store.tables.runs import Run
from taskmine.store.tables.studies import Rater, Study
from taskmine.studies import importing, opening, raters, service
from taskmine.studies.requests import COMPARABLE, Design, DesignForm, Invitations, StudyChanges
from taskmine.web.forms import describe
from taskmine.web.paging import Offset, Paging
from taskmine.web.routing import Db, page_router, public_address, redirect
from taskmine.web.templating import render

router = page_router()


@router.get("/studies")
def studies_page(request: Request, db: Db, offset: Offset = 0) -> Response:
    studies = service.list_studies(db, None, Paging(offset))
    tallies, jobs = service.tallies(db, studies.items), opening.being_opened(db)
    return render(request, "studies/list.html", studies=studies, tallies=tallies, opening=jobs)


@router.get("/runs/{run_id}/studies/new")
def new_study_page(request: Request, db: Db, run_id: int) -> Response:
    run, design = fetch(db, Run, run_id), Design()
    return render(
        request,
        "studies/new.html",
        run=run,
        design=design,
        title=opening.default_title(run),
        methods=design.methods + [method for method in COMPARABLE if method not in design.methods],
        effort=opening.expected_effort(db, run, design),
        earlier=service.list_studies(db, run.dataset_id, Paging(0, 3)).items,
    )


@router.get("/runs/{run_id}/studies/effort")
def effort_note(request: Request, db: Db, run_id: int, design: Annotated[DesignForm, Query()]) -> Response:
    effort = opening.expected_effort(db, fetch(db, Run, run_id), design)
    return render(request, "studies/effort.html", effort=effort)


@router.post("/runs/{run_id}/studies/new")
def new_study_form(request: Request, db: Db, run_id: int, design: Annotated[DesignForm, Form()]) -> Response:
    return redirect(request, f"/jobs/{opening.start_study(db, fetch(db, Run, run_id), design).id}")


@router.get("/studies/{study_id}")
def study_page(request: Request, db: Db, study_id: int, offset: Offset = 0) -> Response:
    study = fetch(db, Study, study_id)
    return render(
        request,
        "studies/study.html",
        study=study,
        raters=raters.progress(db, study, Paging(offset)),
        tally=service.tallies(db, [study])[study.id],
        is_local=urlsplit(public_address(request)).hostname in ("localhost", "127.0.0.1", "::1", "0.0.0.0"),
        minutes=opening.minutes_for(study.patterns, study.sessions_to_see),
    )


@router.post("/studies/{study_id}")
def study_form(request: Request, db: Db, study_id: int, changes: Annotated[StudyChanges, Form()]) -> Response:
    if changes.title:  # The form of both texts, in which an emptied field arrives as none.
        changes.instructions = changes.instructions or ""
    service.change_study(db, fetch(db, Study, study_id), changes)
    return redirect(request, f"/studies/{study_id}")


@router.post("/studies/{study_id}/delete")
def delete_study_button(request: Request, db: Db, study_id: int) -> Response:
    service.delete_study(db, fetch(db, Study, study_id))
    return redirect(request, "/studies")


@router.post("/studies/{study_id}/raters")
def invite_form(request: Request, db: Db, study_id: int, names: Annotated[str, Form()] = "") -> Response:
    study = fetch(db, Study, study_id)
    try:
        wanted = Invitations(names=names.split("\n"))
    except ValidationError as error:
        raise InputError(describe(error.errors())) from None
    return _links(request, db, study, raters.invite(db, study, wanted.names, public_address(request)))


@router.post("/studies/{study_id}/raters/{rater_id}/link")
def renew_link_button(request: Request, db: Db, study_id: int, rater_id: int) -> Response:
    study = fetch(db, Study, study_id)
    invitation = raters.renew_link(db, raters.fetch_rater(db, study, rater_id), public_address(request))
    return _links(request, db, study, [invitation])


@router.post("/studies/{study_id}/raters/{rater_id}/delete")
def remove_rater_button(request: Request, db: Db, study_id: int, rater_id: int) -> Response:
    raters.remove(db, Rater.id == raters.fetch_rater(db, fetch(db, Study, study_id), rater_id).id)
    db.commit()
    return redirect(request, f"/studies/{study_id}")


@router.post("/studies/{study_id}/shared-link")
def share_button(request: Request, db: Db, study_id: int, off: Annotated[bool, Form()] = False) -> Response:
    study = fetch(db, Study, study_id)
    if off:
        raters.stop_sharing(db, study)
    shared = None if off else raters.share(db, study, public_address(request))
    return render(request, "studies/shared_link.html", study=study, shared=shared)


@router.post("/studies/{study_id}/ratings")
def import_ratings_form(request: Request, db: Db, study_id: int, file: UploadFile) -> Response:
    study = fetch(db, Study, study_id)
    imported = importing.import_ratings(db, study, file)
    progress = raters.progress(db, study, Paging())
    return render(request, "studies/imported.html", study=study, imported=imported, raters=progress)


def _links(request: Request, db: Db, study: Study, invitations: list[raters.Invitation]) -> Response:
    progress = raters.progress(db, study, Paging())
    return render(request, "studies/invitations.html", study=study, invitations=invitations, raters=progress)
