"""REST for importing: in one step, through a preview, or as JSON."""

from typing import Annotated, Any

from fastapi import Body, Form, Response, UploadFile

from taskmine.datasets import posted_sessions
from taskmine.datasets.import_schemas import NewImport, NewSessions, PreviewReply, RejectionReply, UploadReply
from taskmine.datasets.importing import discard, rejections_of, start_import
from taskmine.datasets.uploads import LARGEST_UPLOAD, fetch_upload, new_upload, receiving
from taskmine.options import refuse_unknown
from taskmine.reading import ReadingOptions
from taskmine.store.database import fetch
from taskmine.store.tables.datasets import Dataset
from taskmine.web.forms import FormField, form_fields, from_form
from taskmine.web.jobs import accepted
from taskmine.web.paging import Paged
from taskmine.web.routing import AppSettings, Db, WholeForm, api_router
from taskmine.web.schemas import JobReply, Page

router = api_router("importing")

_FIELDS = form_fields(ReadingOptions)


def _described(field: FormField) -> dict[str, Any]:
    kind: dict[type, dict[str, Any]] = {
        bool: {"type": "boolean"},
        tuple: {"type": "array", "items": {"type": "string"}},
    }
    choices = {"enum": list(field.choices)} if field.choices else {}
    return kind.get(type(field.default), {"type": "string"}) | choices | {"description": field.description}


_OPTIONS_IN_THE_FORM = {
    "schema": {"properties": {name: _described(field) for name, field in _FIELDS.items()}}
}


@router.post(
    "/datasets",
    status_code=202,
    response_model=JobReply,
    max_body_size=LARGEST_UPLOAD,
    openapi_extra={"requestBody": {"content": {"multipart/form-data": _OPTIONS_IN_THE_FORM}}},
)
def upload_dataset(
    response: Response,
    db: Db,
    settings: AppSettings,
    form: WholeForm,
    files: list[UploadFile],
    name: Annotated[str, Form()] = "",
) -> object:
    """Import files as one dataset. The job's result holds its id."""
    refuse_unknown(set(form) - {"files", "name"}, "reading", ReadingOptions)
    options = from_form(ReadingOptions, form)
    with receiving(settings, files) as upload:
        return accepted(response, start_import(db, upload, name, options, may_retry=False))


@router.post(
    "/sessions", status_code=202, response_model=JobReply, max_body_size=posted_sessions.LARGEST_BODY
)
def post_sessions(response: Response, db: Db, settings: AppSettings, body: NewSessions) -> object:
    """Import sessions given as JSON as a new dataset. The job's result holds its id."""
    with new_upload(settings, ["Posted sessions"]) as upload:
        options = posted_sessions.write_sessions(body.sessions, *upload.paths.values())
        return accepted(response, start_import(db, upload, body.name, options, may_retry=False))


@router.post("/uploads", status_code=201, response_model=UploadReply, max_body_size=LARGEST_UPLOAD)
def create_upload(settings: AppSettings, files: list[UploadFile]) -> object:
    """Keep files for up to a day, to preview them before they are imported."""
    with receiving(settings, files) as upload:
        return upload


@router.post("/uploads/{upload_id}/preview")
def preview_upload(
    settings: AppSettings, upload_id: str, options: Annotated[ReadingOptions | None, Body()] = None
) -> PreviewReply:
    """How the first rows would be read with these options."""
    return PreviewReply.of(fetch_upload(settings, upload_id).preview(options or ReadingOptions()))


@router.post("/uploads/{upload_id}/import", status_code=202, response_model=JobReply)
def import_upload(
    response: Response, db: Db, settings: AppSettings, upload_id: str, body: NewImport
) -> object:
    """If the job fails, the upload stays, to be tried with other options."""
    upload = fetch_upload(settings, upload_id)
    return accepted(response, start_import(db, upload, body.name, body.options, may_retry=True))


@router.delete("/uploads/{upload_id}", status_code=204)
def delete_upload(db: Db, settings: AppSettings, upload_id: str) -> None:
    discard(db, settings, fetch_upload(settings, upload_id))


@router.get("/datasets/{dataset_id}/rejections", response_model=Page[RejectionReply])
def list_rejections(db: Db, dataset_id: int, paging: Paged) -> object:
    """The first 100,000 rows that were rejected, each with its reason."""
    table = rejections_of(fetch(db, Dataset, dataset_id))
    return paging.holding(table.slice(paging.offset, paging.limit).to_dicts(), table.height)
