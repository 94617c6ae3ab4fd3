"""Uploading a log, by page and by REST."""

from typing import Annotated

from fastapi import Form, Request, Response, UploadFile

from taskmine.datasets.importing import LARGEST_UPLOAD, start_import
from taskmine.reading import ReadingOptions
from taskmine.web.forms import form_fields, from_form
from taskmine.web.jobs import accepted
from taskmine.web.routing import AppSettings, Db, WholeForm, api_router, page_router, redirect
from taskmine.web.schemas import JobReply
from taskmine.web.templating import render

pages = page_router()
api = api_router("datasets")


@pages.get("/import")
def import_page(request: Request) -> Response:
    return render(request, "datasets/import.html", fields=form_fields(ReadingOptions))


@pages.post("/import", max_body_size=LARGEST_UPLOAD)
def import_button(
    request: Request,
    db: Db,
    settings: AppSettings,
    form: WholeForm,
    files: list[UploadFile],
    name: Annotated[str, Form()] = "",
) -> Response:
    job = start_import(db, settings, files, name, from_form(ReadingOptions, form))
    return redirect(request, f"/jobs/{job.id}")


@api.post("/datasets", status_code=202, response_model=JobReply, max_body_size=LARGEST_UPLOAD)
def upload_dataset(
    response: Response,
    db: Db,
    settings: AppSettings,
    form: WholeForm,
    files: list[UploadFile],
    name: Annotated[str, Form()] = "",
) -> object:
    """Import files as one dataset. The reading options go in further form fields."""
    return accepted(response, start_import(db, settings, files, name, from_form(ReadingOptions, form)))
