"""Pages for trends, flow, user groups, the report, and the sessions behind any of their figures."""

from itertools import groupby, islice
from typing import Annotated, Any

from fastapi import Query, Request, Response

from taskmine.analysis.trends import Axis
from taskmine.insights import report, service
from taskmine.insights.charts import DRAWING
from taskmine.insights.figures import Behind, Figured, sessions_behind
from taskmine.insights.service import Asked
from taskmine.runs.entries import Entry
from taskmine.runs.occurrences import occurrences_in
from taskmine.store.database import fetch
from taskmine.store.logs import contents
from taskmine.store.tables.datasets import Dataset
from taskmine.store.tables.insights import Insight
from taskmine.store.tables.runs import Run
from taskmine.web.paging import Offset, Paging
from taskmine.web.routing import Db, page_router, redirect
from taskmine.web.steps import Marker
from taskmine.web.templating import render

router = page_router()

SESSIONS_ON_A_PAGE = 15
TASKS_IN_A_ROW = 12
Shown = Annotated[list[int], Query(max_length=200)]


def show(request: Request, asked: Asked, tab: str, template: str, **context: Any) -> Response:
    """The answer, or how its job is doing."""
    run = asked.insight.ranking.run
    if not asked.ready:
        return waiting(request, run, tab, asked)
    context |= {"run": run, "current": tab, "asked": asked, "answer": asked.answer, "tasks": asked.tasks}
    return render(request, f"insights/{template}.html", **DRAWING, **context)


def waiting(request: Request, run: Run, tab: str, asked: Asked | None = None) -> Response:
    return render(request, "insights/waiting.html", run=run, current=tab, asked=asked)


@router.get("/runs/{run_id}/trends")
def trends_page(
    request: Request,
    db: Db,
    run_id: int,
    axis: Axis | None = None,
    task: int | None = None,
    offset: Offset = 0,
) -> Response:
    run = fetch(db, Run, run_id)
    if not run.ranking("tasks"):
        return waiting(request, run, "trends")
    if not (axes := service.axes_of(run)):
        return render(request, "insights/no_trends.html", run=run, current="trends")
    asked = service.ask_trends(db, run, axis or axes[0])
    return show(request, asked, "trends", "trends", axes=axes, chosen=task, paging=Paging(offset, 25))


@router.get("/runs/{run_id}/sparklines")
def sparklines(request: Request, db: Db, run_id: int, task: Shown) -> Response:
    asked = service.ask_trends(db, fetch(db, Run, run_id), "week")
    return render(request, "insights/sparklines.html", run_id=run_id, asked=asked, shown=task, **DRAWING)


@router.get("/runs/{run_id}/flow")
def flow_page(request: Request, db: Db, run_id: int, task: int | None = None, offset: Offset = 0) -> Response:
    run = fetch(db, Run, run_id)
    if not run.ranking("tasks"):
        return waiting(request, run, "flow")
    asked = service.ask_flow(db, run)
    focus = next((index for index, entry in enumerate(asked.tasks) if entry.id == task), None)
    moves = asked.answer.transitions if asked.ready else []
    if focus is not None:
        moves = [move for move in moves if focus in (move.source, move.target)]
    return show(request, asked, "flow", "flow", focus=focus, moves=moves, paging=Paging(offset, 20))


@router.get("/runs/{run_id}/groups")
def groups_page(request: Request, db: Db, run_id: int) -> Response:
    run = fetch(db, Run, run_id)
    if not run.ranking("tasks"):
        return waiting(request, run, "groups")
    return show(request, service.ask_groups(db, run), "groups", "groups")


@router.get("/runs/{run_id}/report")
def report_page(request: Request, db: Db, run_id: int) -> Response:
    run = fetch(db, Run, run_id)
    if not run.ranking("tasks"):
        return waiting(request, run, "report")
    return render(
        request, "insights/downloads.html", run=run, current="report", report=report.gather(db, run)
    )


@router.post("/insights/{insight_id}/retry")
def retry_button(request: Request, db: Db, insight_id: int) -> Response:
    insight = fetch(db, Insight, insight_id)
    service.retry(db, insight)
    return redirect(request, service.page_of(insight, insight.ranking.run))


@router.get("/insights/{insight_id}/sessions")
def sessions_page(request: Request, db: Db, insight_id: int, figure: Figured, offset: Offset = 0) -> Response:
    asked = service.up_to_date(db, fetch(db, Insight, insight_id))
    run = asked.insight.ranking.run
    if not asked.ready:
        return waiting(request, run, "", asked)
    behind = sessions_behind(db, asked, figure, Paging(offset, SESSIONS_ON_A_PAGE))
    layout = contents(behind.log)
    members = layout.codes(name for entry in behind.tasks for name in entry.members)
    marker = Marker(layout.operations, members, layout.codes(asked.insight.ranking.details["background"]))
    is_own = behind.log.id == asked.insight.ranking.log_id
    return render(
        request,
        "insights/sessions.html",
        run=run,
        asked=asked,
        back=service.page_of(asked.insight, run),
        behind=behind,
        marker=marker,
        most=TASKS_IN_A_ROW,
        is_own=is_own,
        # Cleaning can drop whole sessions, and the other dataset's pages then number them otherwise.
        has_page=is_own or behind.log.sessions == fetch(db, Dataset, behind.log.dataset_id).log.sessions,
        rewritten=_as_tasks(db, asked, behind) if is_own and not behind.tasks else None,
    )


def _as_tasks(db: Db, asked: Asked, behind: Behind) -> list[list[tuple[Entry, int]]]:
    """Each session's first runs of one task, with their lengths. An extra run says that there are more."""
    index_at = {position: index for index, entry in enumerate(asked.tasks) for position in entry.positions}
    rows = []
    for found in occurrences_in(db, asked.insight.ranking, [each[0] for each in behind.sessions.items]):
        runs = groupby(index_at[position] for position in found.task.tolist() if position in index_at)
        rows.append([(asked.tasks[index], len(list(run))) for index, run in islice(runs, TASKS_IN_A_ROW + 1)])
    return rows
