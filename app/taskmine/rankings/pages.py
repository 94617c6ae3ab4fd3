"""The comparison page and the threshold page."""

from typing import Annotated, Any

from fastapi import Form, Request, Response

from taskmine.mining import MiningOptions
from taskmine.rankings import comparison, thresholds
from taskmine.rankings.chart import ScoreChart
from taskmine.rankings.comparison import Order
from taskmine.rankings.schemas import MethodName
from taskmine.runs.service import add_ranking
from taskmine.store.database import fetch
from taskmine.store.tables.runs import Run
from taskmine.web.paging import Offset, Paging
from taskmine.web.routing import Db, page_router, redirect
from taskmine.web.templating import link, render

router = page_router()

ROWS_ON_A_PAGE = 25


@router.get("/runs/{run_id}/rankings")
def comparison_page(
    request: Request,
    db: Db,
    run_id: int,
    left: MethodName = "cohesion",
    right: MethodName | None = None,
    order: Order = "rank",
    offset: Offset = 0,
    retry: bool = False,
) -> Response:
    run = fetch(db, Run, run_id)
    right = right or comparison.default_rival(run, left)
    missing = [method for method in (left, right) if not run.ranking(method)]
    finding = None if missing or left == right else comparison.compared(db, run, left, right, retry)
    if retry:  # So that a reload does not start a cancelled job yet again.
        return redirect(request, link(request.url.path, left=left, right=right))
    sides, names = [], {}
    if finding and finding.content:
        paging = Paging(offset, ROWS_ON_A_PAGE)
        sides = [comparison.side_of(run, finding.content, method, order, paging) for method in (left, right)]
        names = comparison.names_of(db, run, sides)
    context: dict[str, Any] = {
        "missing": missing,
        "finding": finding,
        "sides": sides,
        "names": names,
        "order": order,
    }
    return render(request, "rankings/comparison.html", run=run, left=left, right=right, **context)


@router.post("/runs/{run_id}/rankings/compare")
def mine_to_compare_button(
    request: Request,
    db: Db,
    run_id: int,
    left: MethodName,
    right: MethodName,
    method: Annotated[MethodName, Form()],
) -> Response:
    run = fetch(db, Run, run_id)
    add_ranking(
        db,
        run,
        MiningOptions(method=method, min_support=run.options["min_support"], budget=run.options["budget"]),
    )
    db.commit()
    return redirect(request, link(f"/runs/{run_id}/rankings", left=left, right=right))


@router.get("/runs/{run_id}/thresholds")
def thresholds_page(
    request: Request, db: Db, run_id: int, method: MethodName = "cohesion", retry: bool = False
) -> Response:
    run = fetch(db, Run, run_id)
    finding = thresholds.itemset_counts(db, run, retry) if run.log else None
    if retry:
        return redirect(request, link(request.url.path, method=method))
    ranking = run.ranking(method)
    curve = ranking and thresholds.score_curve(db, ranking)
    context: dict[str, Any] = {
        "method": method,
        "ranking": ranking,
        "curve": curve,
        "chart": curve and ScoreChart(curve.levels),
    }
    return render(request, "rankings/thresholds.html", run=run, finding=finding, **context)
