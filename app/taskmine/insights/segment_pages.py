"""Pages for defining segments and reading comparisons."""

from typing import Annotated, Any

from fastapi import Form, Request, Response
from pydantic import TypeAdapter, ValidationError
from starlette.datastructures import FormData

from taskmine.errors import InputError
from taskmine.insights import comparisons
from taskmine.insights.comparisons import RunSegment
from taskmine.insights.pages import show, waiting
from taskmine.runs.service import ready_log
from taskmine.store.database import fetch
from taskmine.store.tables.datasets import Dataset
from taskmine.store.tables.runs import Run
from taskmine.web.forms import describe
from taskmine.web.paging import Offset, Paging
from taskmine.web.routing import Db, WholeForm, page_router, redirect
from taskmine.web.templating import render

router = page_router()

ATTRIBUTES_OFFERED = 25
VALUES_OFFERED = 12
LISTS = ("values", "contains", "lacks")


@router.get("/runs/{run_id}/segments")
def segments_page(request: Request, db: Db, run_id: int, offset: Offset = 0) -> Response:
    run = fetch(db, Run, run_id)
    if not run.ranking("tasks"):
        return waiting(request, run, "segments")
    return render(
        request,
        "insights/segments.html",
        run=run,
        choices=_attribute_choices(run),
        saved=Paging(offset, 20).of_query(db, comparisons.comparisons_of(run)),
        datasets=comparisons.other_datasets(db, run),
    )


@router.post("/runs/{run_id}/comparisons")
def compare_button(request: Request, db: Db, run_id: int, form: WholeForm) -> Response:
    """The form's other button mines inside segment A."""
    run = fetch(db, Run, run_id)
    a, b = _chosen_value(run, form) if "choice" in form else (_segment(form, "a."), _segment(form, "b."))
    if "mine" in form:
        return redirect(request, f"/runs/{comparisons.mine_inside(db, run, a).id}")
    asked = comparisons.start_comparison(db, run, a, None if b == RunSegment() else b)
    return redirect(request, f"/comparisons/{asked.id}")


@router.post("/runs/{run_id}/tracking")
def track_button(request: Request, db: Db, run_id: int, dataset_id: Annotated[int, Form()]) -> Response:
    asked = comparisons.start_tracking(db, fetch(db, Run, run_id), fetch(db, Dataset, dataset_id))
    return redirect(request, f"/comparisons/{asked.id}")


@router.get("/comparisons/{comparison_id}")
def comparison_page(request: Request, db: Db, comparison_id: int, offset: Offset = 0) -> Response:
    asked = comparisons.read_comparison(db, comparison_id)
    return show(request, asked, "segments", "comparison", paging=Paging(offset, 100))


@router.post("/comparisons/{comparison_id}/delete")
def delete_comparison_button(request: Request, db: Db, comparison_id: int) -> Response:
    insight = comparisons.fetch_comparison(db, comparison_id)
    run_id = insight.ranking.run_id
    comparisons.delete_comparison(db, insight)
    return redirect(request, f"/runs/{run_id}/segments")


def _attribute_choices(run: Run) -> list[tuple[str, str, int]]:
    """Attribute, value and sessions. A form names one by its place, since either text may be long."""
    varied = [
        (name, values) for name, values in ready_log(run).overview["attributes"].items() if len(values) > 1
    ]
    return [
        (name, value, sessions)
        for name, values in varied[:ATTRIBUTES_OFFERED]
        for value, sessions in list(values.items())[:VALUES_OFFERED]
    ]


def _chosen_value(run: Run, form: FormData) -> tuple[RunSegment, RunSegment]:
    """One value of an attribute, against the other if there are just two."""
    choices = {str(place): choice for place, choice in enumerate(_attribute_choices(run))}
    if form["choice"] not in choices:
        raise InputError("Choose one of the attribute values listed.")
    name, value, _ = choices[str(form["choice"])]
    others = tuple(other for attribute, other, _ in choices.values() if attribute == name and other != value)
    b = RunSegment(attribute=name, values=others) if len(others) == 1 else RunSegment()
    return RunSegment(attribute=name, values=(value,)), b


def _segment(form: FormData, prefix: str) -> RunSegment:
    fields: dict[str, Any] = {}
    for key, text in form.multi_items():
        if key.startswith(prefix) and isinstance(text, str) and text.strip():
            name = key.removeprefix(prefix)
            lines = [line.strip() for line in text.splitlines() if line.strip()]
            fields[name] = lines if name in LISTS else lines[0]
    try:
        return TypeAdapter(RunSegment).validate_python(fields)
    except ValidationError as error:
        raise InputError(describe(error.errors())) from None
