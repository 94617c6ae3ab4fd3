"""Pages for starting runs and reading their lists."""

from dataclasses import asdict
from typing import Annotated, Any

import polars as pl
from fastapi import Form, Request, Response

from taskmine.datasets.service import list_operations
from taskmine.mining import METHODS, MiningOptions
from taskmine.recipe import Recipe
from taskmine.runs import service
from taskmine.runs.entries import curation_of
from taskmine.runs.listing import Wanted, list_entries
from taskmine.runs.tasks import task_figures, try_set
from taskmine.spreadsheet import to_csv
from taskmine.store.database import fetch
from taskmine.store.tables.datasets import Dataset
from taskmine.store.tables.runs import Run
from taskmine.web.downloads import download
from taskmine.web.forms import form_fields, from_form
from taskmine.web.paging import Offset, Paging
from taskmine.web.routing import Db, WholeForm, page_router, redirect
from taskmine.web.templating import environment, link, render

router = page_router()
environment.globals["segment_of"] = service.segment_of

FIELDS = form_fields(MiningOptions) | form_fields(Recipe)
LONGEST_DOWNLOAD = 100_000


@router.get("/datasets/{dataset_id}/runs/new")
def new_run_page(request: Request, db: Db, dataset_id: int, like: int | None = None) -> Response:
    model = None if like is None else fetch(db, Run, like)
    values = model.options | model.recipe if model else asdict(MiningOptions()) | asdict(Recipe())
    dataset = fetch(db, Dataset, dataset_id)
    return render(request, "runs/new.html", dataset=dataset, fields=FIELDS, values=values, model=model)


@router.post("/datasets/{dataset_id}/runs")
def start_button(
    request: Request, db: Db, dataset_id: int, form: WholeForm, like: int | None = None
) -> Response:
    options = from_form(MiningOptions, form)
    segment = None if like is None else service.segment_of(fetch(db, Run, like))
    run = service.start_run(db, fetch(db, Dataset, dataset_id), options, from_form(Recipe, form), segment)
    db.commit()
    return redirect(
        request, link(f"/runs/{run.id}", method=None if options.method == "tasks" else options.method)
    )


@router.get("/runs/{run_id}")
def run_page(
    request: Request, db: Db, run_id: int, wanted: Wanted, method: str = "tasks", offset: Offset = 0
) -> Response:
    run = fetch(db, Run, run_id)
    if method in METHODS and not run.ranking(method):
        return render(request, "runs/unready.html", run=run, method=method, fields=FIELDS)
    ranking = service.ready_ranking(run, method)
    # A list of long routines has fewer rows, to keep the page light.
    entries = list_entries(db, ranking, wanted, Paging(offset, 25 if method == "tasks" else 50))
    context: dict[str, Any] = {
        "run": run,
        "ranking": ranking,
        "method": method,
        "entries": entries,
        "wanted": wanted,
    }
    if method != "tasks":
        return render(request, "runs/ranking.html", **context)
    figures = {entry.id: task_figures(db, entry) for entry in entries.items}
    return render(request, "runs/tasks.html", figures=figures, curation=curation_of(db, ranking), **context)


@router.get("/runs/{run_id}/patterns.csv")
def download_list(db: Db, run_id: int, wanted: Wanted, method: str = "tasks") -> Response:
    ranking = service.ready_ranking(fetch(db, Run, run_id), method)
    rows = [
        {"rank": entry.pattern.rank, "name": entry.name, "operations": entry.pattern.operations}
        | {"score": entry.pattern.score, "support": entry.pattern.support}
        | (vars(task_figures(db, entry)) if entry.is_task else {})
        | {"rating": entry.rating.mean, "ratings": entry.rating.count}
        for entry in list_entries(db, ranking, wanted, Paging(0, LONGEST_DOWNLOAD)).items
    ]
    table = pl.DataFrame(rows or {"rank": [], "operations": []}, infer_schema_length=None)
    return download(to_csv(table), f"run-{run_id}-{method}.csv", "text/csv")


@router.get("/runs/{run_id}/progress")
def run_progress(request: Request, db: Db, run_id: int, ready: int) -> Response:
    """The progress bar again, or a reload once there is something new to show."""
    run = fetch(db, Run, run_id)
    if run.job.active and len(run.rankings) == ready:
        return render(
            request, "jobs/progress.html", job=run.job, url=str(request.url.path) + f"?ready={ready}"
        )
    return Response(status_code=204, headers={"HX-Refresh": "true"})


@router.get("/runs/{run_id}/suggestions")
def operation_suggestions(request: Request, db: Db, run_id: int) -> Response:
    """Operations that match whichever field is being typed in."""
    typed = next(reversed(request.query_params.multi_items()), ("", ""))[1]
    operations = list_operations(service.ready_log(fetch(db, Run, run_id)), typed, Paging(0, 30))
    return render(request, "runs/suggestions.html", operations=operations.items)


@router.post("/runs/{run_id}/rankings")
def add_ranking_button(request: Request, db: Db, run_id: int, form: WholeForm) -> Response:
    options = from_form(MiningOptions, form)
    service.add_ranking(db, fetch(db, Run, run_id), options)
    db.commit()
    return redirect(request, link(f"/runs/{run_id}", method=options.method))


@router.post("/runs/{run_id}/keep")
def put_back_button(request: Request, db: Db, run_id: int, operation: Annotated[str, Form()]) -> Response:
    """Re-run with a background operation put back, or with one that was put back left to the miner again."""
    run = fetch(db, Run, run_id)
    again = service.rerun(db, run, keep=tuple(sorted({*run.options["keep"]} ^ {operation})))
    db.commit()
    return redirect(request, f"/runs/{again.id}")


@router.post("/runs/{run_id}/patterns")
def try_button(
    request: Request, db: Db, run_id: int, operations: Annotated[list[str], Form(max_length=1_000)]
) -> Response:
    names = [line for text in operations for line in text.splitlines()]
    pattern = try_set(db, service.ready_ranking(fetch(db, Run, run_id), "tasks"), names)
    return redirect(request, f"/patterns/{pattern.id}")


@router.post("/runs/{run_id}/delete")
def delete_run_button(request: Request, db: Db, run_id: int) -> Response:
    run = fetch(db, Run, run_id)
    service.delete_run(db, run)
    return redirect(request, f"/datasets/{run.dataset_id}")
