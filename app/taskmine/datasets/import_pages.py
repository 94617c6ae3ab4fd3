"""Pages for importing: drop files, check the preview, import."""

import re
from typing import Annotated, Any

from fastapi import Form, Request, Response, UploadFile
from starlette.datastructures import FormData

from taskmine.datasets.import_schemas import PREVIEWED_SESSIONS
from taskmine.datasets.importing import discard, name_for, rejections_of, start_import
from taskmine.datasets.uploads import LARGEST_UPLOAD, Upload, fetch_upload, receiving
from taskmine.errors import InputError, NotFoundError
from taskmine.log import Log
from taskmine.reading import ReadingOptions
from taskmine.reading.formats import FORMAT_TITLES
from taskmine.spreadsheet import to_csv
from taskmine.store.database import fetch
from taskmine.store.tables.datasets import Dataset
from taskmine.store.tables.jobs import Job
from taskmine.web.downloads import download
from taskmine.web.forms import form_fields, from_form
from taskmine.web.jobs import job_page
from taskmine.web.routing import AppSettings, Db, WholeForm, page_router, redirect
from taskmine.web.steps import Marker
from taskmine.web.templating import environment, link, render

router = page_router()
environment.globals["FORMAT_TITLES"] = FORMAT_TITLES

_FIELDS = form_fields(ReadingOptions)
_STEPS_SHOWN = 10
_ENCODINGS = {
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp932": "Japanese",
    "gb18030": "Simplified Chinese",
    "cp950": "Traditional Chinese",
    "cp949": "Korean",
    "mac-roman": "Western European, from an old Mac",
}
# The sentences of a message that speak of flags and list the columns. Here the form does both.
_FOR_THE_COMMAND_LINE = re.compile(
    r" (Name (it|its|another) |Choose (one )?with --|Its (columns|sheets): ).*", re.DOTALL
)


@router.get("/import")
def import_page(request: Request) -> Response:
    return render(request, "datasets/import.html")


@router.post("/import", max_body_size=LARGEST_UPLOAD)
def upload_button(request: Request, settings: AppSettings, files: list[UploadFile]) -> Response:
    with receiving(settings, files) as upload:
        found = upload.preview(ReadingOptions())
        if found.problem and not (found.option or found.examples):  # No option could make these readable.
            raise InputError(found.problem)
    return redirect(request, f"/import/{upload.id}")


@router.get("/import/{upload_id}")
def preview_page(
    request: Request, db: Db, settings: AppSettings, upload_id: str, job: int | None = None
) -> Response:
    attempt = None if job is None else fetch(db, Job, job)
    if attempt is None:
        name = request.query_params.get("name")
        options = _options(FormData([*request.query_params.multi_items()]))
    elif attempt.status == "done" or attempt.active:
        return job_page(request, db, attempt.id)
    elif f"{upload_id}/0" not in attempt.payload.get("files", {}).values():
        raise NotFoundError(f"Job {job} is not an import of this upload.")
    else:
        name, options = attempt.payload["name"], ReadingOptions(**attempt.payload["options"])
    upload = fetch_upload(settings, upload_id)
    context = _previewed(upload, options, attempt.error if attempt else None)
    return render(
        request, "datasets/import_upload.html", name=name or name_for(upload.names), job=attempt, **context
    )


@router.get("/import/{upload_id}/preview")
def preview_part(request: Request, settings: AppSettings, upload_id: str) -> Response:
    query = FormData([*request.query_params.multi_items()])
    context = _previewed(fetch_upload(settings, upload_id), _options(query), None)
    response = render(request, "datasets/import_refresh.html", **context)
    filled = {key: [value for value in query.getlist(key) if value] for key in query}
    response.headers["HX-Replace-Url"] = link(f"/import/{upload_id}", filled)
    return response


@router.post("/import/{upload_id}")
def import_button(
    request: Request,
    db: Db,
    settings: AppSettings,
    upload_id: str,
    form: WholeForm,
    name: Annotated[str, Form()] = "",
) -> Response:
    job = start_import(db, fetch_upload(settings, upload_id), name, _options(form), may_retry=True)
    return redirect(request, f"/import/{upload_id}?job={job.id}")


@router.post("/import/{upload_id}/discard")
def discard_button(request: Request, db: Db, settings: AppSettings, upload_id: str) -> Response:
    discard(db, settings, fetch_upload(settings, upload_id))
    return redirect(request, "/import")


@router.get("/datasets/{dataset_id}/rejections.csv")
def download_rejections(db: Db, dataset_id: int) -> Response:
    table = rejections_of(fetch(db, Dataset, dataset_id))
    return download(to_csv(table), f"dataset-{dataset_id}-rejected-rows.csv", "text/csv")


def _options(form: FormData) -> ReadingOptions:
    """One field, `dates`, stands for both --day-first and --month-first."""
    order = form.get("dates")
    chosen = [(str(order), "true")] if order in ("day_first", "month_first") else []
    return from_form(ReadingOptions, FormData([*form.multi_items(), *chosen]))


def _previewed(upload: Upload, options: ReadingOptions, failure: str | None) -> dict[str, Any]:
    found = upload.preview(options)
    question = _FOR_THE_COMMAND_LINE.sub("", found.problem or "") if found.option else found.problem
    return {
        "upload": upload,
        "options": options,
        "fields": _FIELDS,
        "encodings": _ENCODINGS,
        "found": found,
        "question": question,
        "failure": failure or "",
        "sessions": _openings(found.reading.log) if found.reading else [],
    }


def _openings(log: Log) -> list[dict[str, Any]]:
    marker = Marker(log.operations)
    rows = []
    for index in range(min(len(log), PREVIEWED_SESSIONS)):
        start, stop = log.offsets[index : index + 2].tolist()
        rows.append(
            {
                "id": log.session_ids[index],
                "start": None if log.times is None else int(log.times[start]),
                "events": stop - start,
                "steps": marker.unfold(log.events, start, stop, "after", _STEPS_SHOWN),
            }
        )
    return rows
