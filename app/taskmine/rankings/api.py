"""The REST twins of the comparison page and the threshold page."""

from typing import Any

from fastapi import Response
from fastapi.responses import JSONResponse

from taskmine.rankings import comparison, thresholds
from taskmine.rankings.comparison import Order
from taskmine.rankings.schemas import ComparisonReply, MethodName, ScoreCurveReply, ThresholdsReply
from taskmine.runs.service import ready_ranking
from taskmine.store.database import fetch
from taskmine.store.tables.findings import Finding
from taskmine.store.tables.runs import Run
from taskmine.web.jobs import accepted
from taskmine.web.paging import Paged
from taskmine.web.routing import Db, api_router
from taskmine.web.schemas import JobReply

router = api_router("rankings")

_NOT_YET: dict[int | str, dict[str, Any]] = {
    202: {"model": JobReply, "description": "It is being worked out. Ask again when this job is done."}
}


@router.get("/runs/{run_id}/comparison", response_model=ComparisonReply, responses=_NOT_YET)
def compare_rankings(
    db: Db,
    run_id: int,
    paging: Paged,
    left: MethodName = "cohesion",
    right: MethodName | None = None,
    order: Order = "rank",
) -> object:
    """Two of a run's rankings, with each pattern's rank in both."""
    run = fetch(db, Run, run_id)
    methods = {"left": left, "right": right or comparison.default_rival(run, left)}
    finding = comparison.compared(db, run, retry=True, **methods)
    if finding.content is None:
        return _under_way(finding)
    return {
        side: comparison.side_of(run, finding.content, name, order, paging) for side, name in methods.items()
    }


@router.get("/runs/{run_id}/thresholds", response_model=ThresholdsReply, responses=_NOT_YET)
def count_itemsets(db: Db, run_id: int) -> object:
    """How many itemsets are frequent, closed and maximal at 1%, 2%, 5% and 10% support."""
    finding = thresholds.itemset_counts(db, fetch(db, Run, run_id), retry=True)
    return finding.content or _under_way(finding)


@router.get("/runs/{run_id}/scores", response_model=ScoreCurveReply)
def get_score_curve(db: Db, run_id: int, method: MethodName = "cohesion") -> object:
    """A ranking's score against its rank, with a suggested cut-off."""
    return thresholds.score_curve(db, ready_ranking(fetch(db, Run, run_id), method))


def _under_way(finding: Finding) -> Response:
    response = JSONResponse(JobReply.model_validate(finding.job).model_dump(mode="json"), 202)
    accepted(response, finding.job)
    return response
