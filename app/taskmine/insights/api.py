"""REST for segments, trends, flow, groups, exports and the report."""

from typing import Any

from fastapi import Response
from fastapi.responses import JSONResponse, StreamingResponse

from taskmine.analysis.exports import Format, Table
from taskmine.analysis.groups import Grouping
from taskmine.analysis.sequences import Sequences
from taskmine.analysis.trends import Axis, Trends
from taskmine.analysis.verdicts import Comparison
from taskmine.insights import comparisons, report, service
from taskmine.insights.downloads import TableName, export_run, table_of
from taskmine.insights.figures import Figured, sessions_behind
from taskmine.insights.schemas import (
    BehindItem,
    BehindReply,
    ComparisonItem,
    InsightReply,
    NewComparison,
    NewSegmentRun,
    NewTracking,
    reply_of,
)
from taskmine.spreadsheet import to_csv
from taskmine.store.database import fetch
from taskmine.store.tables.datasets import Dataset
from taskmine.store.tables.insights import Insight
from taskmine.store.tables.jobs import Job
from taskmine.store.tables.runs import Run
from taskmine.web.downloads import download
from taskmine.web.jobs import accepted
from taskmine.web.paging import Paged
from taskmine.web.routing import Db, api_router
from taskmine.web.schemas import JobReply, Page

router = api_router("insights")

Responses = dict[int | str, dict[str, Any]]
LATER: Responses = {202: {"model": JobReply, "description": "Being worked out. Ask again when the job ends."}}
MEDIA_TYPES = {"csv": "text/csv", "parquet": "application/vnd.apache.parquet"}


def _file(*media_types: str) -> dict[str, Any]:
    return {"content": {media_type: {} for media_type in media_types}}


@router.post("/runs/{run_id}/comparisons", status_code=202, response_model=JobReply)
def compare_segments(response: Response, db: Db, run_id: int, body: NewComparison) -> object:
    """The job's result holds `insight_id`, which is the comparison's id."""
    return accepted(response, comparisons.start_comparison(db, fetch(db, Run, run_id), body.a, body.b).job)


@router.post("/runs/{run_id}/tracking", status_code=202, response_model=JobReply)
def track_tasks(response: Response, db: Db, run_id: int, body: NewTracking) -> object:
    """Find the run's tasks in another dataset. That makes a comparison, with the other dataset as side A."""
    run, dataset = fetch(db, Run, run_id), fetch(db, Dataset, body.dataset_id)
    return accepted(response, comparisons.start_tracking(db, run, dataset).job)


@router.post("/runs/{run_id}/segments", status_code=202, response_model=JobReply)
def mine_inside_segment(response: Response, db: Db, run_id: int, body: NewSegmentRun) -> object:
    """Start a run like this one, on a segment's sessions."""
    return accepted(response, comparisons.mine_inside(db, fetch(db, Run, run_id), body.segment).job)


@router.get("/runs/{run_id}/comparisons", response_model=Page[ComparisonItem])
def list_comparisons(db: Db, run_id: int, paging: Paged) -> object:
    return paging.of_query(db, comparisons.comparisons_of(fetch(db, Run, run_id)))


@router.get("/comparisons/{comparison_id}", response_model=InsightReply[Comparison], responses=LATER)
def get_comparison(db: Db, comparison_id: int) -> object:
    return _answered(comparisons.read_comparison(db, comparison_id))


@router.delete("/comparisons/{comparison_id}", status_code=204)
def delete_comparison(db: Db, comparison_id: int) -> None:
    comparisons.delete_comparison(db, comparisons.fetch_comparison(db, comparison_id))


@router.get("/runs/{run_id}/trends", response_model=InsightReply[Trends], responses=LATER)
def get_trends(db: Db, run_id: int, axis: Axis = "week") -> object:
    return _answered(service.ask_trends(db, fetch(db, Run, run_id), axis))


@router.get("/runs/{run_id}/flow", response_model=InsightReply[Sequences], responses=LATER)
def get_flow(db: Db, run_id: int) -> object:
    return _answered(service.ask_flow(db, fetch(db, Run, run_id)))


@router.get("/runs/{run_id}/groups", response_model=InsightReply[Grouping], responses=LATER)
def get_groups(db: Db, run_id: int) -> object:
    return _answered(service.ask_groups(db, fetch(db, Run, run_id)))


@router.post("/insights/{insight_id}/retry", status_code=202, response_model=JobReply)
def retry_insight(response: Response, db: Db, insight_id: int) -> object:
    return accepted(response, service.retry(db, fetch(db, Insight, insight_id)))


@router.get("/insights/{insight_id}/sessions", response_model=BehindReply, responses=LATER)
def list_sessions_behind(db: Db, insight_id: int, figure: Figured, paging: Paged) -> object:
    """The sessions behind one figure, in a seeded random order."""
    asked = service.up_to_date(db, fetch(db, Insight, insight_id))
    if asked.job.active:
        return _later(asked.job)
    behind = sessions_behind(db, asked, figure, paging)
    items = [
        BehindItem(
            id=s.id, index=s.index, user=s.user, events=len(s.events), window=(start, stop) if stop else None
        )
        for s, start, stop in behind.sessions.items
    ]
    return vars(behind.sessions) | {"items": items, "sessions": behind.total}


@router.get(
    "/insights/{insight_id}/tables/{table}",
    response_class=Response,
    responses={200: _file("text/csv"), **LATER},
)
def download_insight_table(db: Db, insight_id: int, table: TableName) -> Response:
    asked = service.up_to_date(db, fetch(db, Insight, insight_id))
    if asked.job.active:
        return _later(asked.job)
    return download(to_csv(table_of(asked, table)), f"{table}-{insight_id}.csv", "text/csv")


@router.get(
    "/runs/{run_id}/exports/{table}", response_class=Response, responses={200: _file(*MEDIA_TYPES.values())}
)
def export_log(db: Db, run_id: int, table: Table, format: Format = "csv") -> Response:
    """Every event with its task and occurrence, or every session with its count of each task."""
    content = export_run(db, fetch(db, Run, run_id), table, format)
    db.close()  # A slow download must not hold a connection.
    disposition = f'attachment; filename="run-{run_id}-{table}.{format}"'
    return StreamingResponse(
        content, media_type=MEDIA_TYPES[format], headers={"Content-Disposition": disposition}
    )


@router.get("/runs/{run_id}/report", response_class=Response, responses={200: _file("text/html"), **LATER})
def download_report(db: Db, run_id: int, ids: bool = False) -> Response:
    """One HTML file. It holds no user or session ids unless `ids` is true."""
    contents = report.gather(db, fetch(db, Run, run_id))
    if contents.waiting_for:
        return _later(contents.waiting_for)
    return download(report.render_report(db, contents, ids=ids), f"run-{run_id}-report.html", "text/html")


def _answered(asked: service.Asked) -> object:
    return _later(asked.job) if asked.job.active else reply_of(asked)


def _later(job: Job) -> Response:
    response = JSONResponse(JobReply.model_validate(job).model_dump(mode="json"), 202)
    accepted(response, job)
    return response
