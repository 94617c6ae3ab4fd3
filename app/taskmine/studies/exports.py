"""A study's tables as CSV."""

from dataclasses import asdict
from typing import Any, Literal

import polars as pl
from sqlalchemy.orm import Session

from taskmine.spreadsheet import to_csv
from taskmine.store.tables.studies import Answer, Rater, Study
from taskmine.studies.evaluation import Box
from taskmine.studies.results import PatternResult, Results, ratings_query, results_of
from taskmine.studies.service import patterns_of

Table = Literal["ratings", "patterns", "rankings", "precision-recall", "boxes", "differences", "blank-sheet"]

_RATING_COLUMNS = {
    "rater": Rater.name,
    "source": Rater.source,
    "pattern": Answer.number,
    "rating": Answer.value,
    "description": Answer.description,
    "reason": Answer.reason,
    "sessions_seen": Answer.sessions_seen,
    "rated_at": Answer.updated_at,
}


def table_csv(db: Session, study: Study, table: Table, *, simulated: bool) -> str:
    if table in ("ratings", "blank-sheet"):
        return to_csv(_long_form(db, study, table, simulated))
    return to_csv(results_table(results_of(db, study, simulated=simulated), table))


def results_table(results: Results, table: Table) -> pl.DataFrame:
    frame = pl.DataFrame(_result_rows(results, table), infer_schema_length=None)
    return frame.with_columns(simulated=True) if results.simulated else frame


def _long_form(db: Session, study: Study, table: Table, simulated: bool) -> pl.DataFrame:
    patterns = pl.DataFrame(
        [{"pattern": p.number, "operations": p.operations} for p in patterns_of(db, study)]
    )
    if table == "blank-sheet":
        blank = pl.lit(None, pl.String)
        return patterns.select(blank.alias("rater"), pl.all(), rating=blank, description=blank, reason=blank)
    query = ratings_query(study, simulated=simulated).with_only_columns(*_RATING_COLUMNS.values())
    rows = [tuple(row) for row in db.execute(query)]
    numbers = dict.fromkeys(("pattern", "rating", "sessions_seen"), pl.Int64)
    schema = dict.fromkeys(_RATING_COLUMNS, pl.String) | numbers | {"rated_at": pl.Datetime("us", "UTC")}
    ratings = pl.DataFrame(rows, schema, orient="row").with_columns(pl.col("rated_at").dt.strftime("%FT%TZ"))
    joined = ratings.join(patterns, on="pattern", maintain_order="left")
    return joined.select("rater", "pattern", "operations", pl.exclude("rater", "pattern", "operations"))


def _result_rows(results: Results, table: Table) -> list[dict[str, Any]]:
    evaluation = results.evaluation
    if table == "patterns":
        return [_pattern_row(pattern) for pattern in results.patterns]
    if why := evaluation.withheld.get("differences" if table == "differences" else "rankings"):
        return [{"note": why}]
    if table == "differences":
        return [asdict(difference) for difference in evaluation.differences]
    if table == "precision-recall":
        return [{"method": each.method, **asdict(cut)} for each in evaluation.rankings for cut in each.cuts]
    if table == "boxes":
        groups = [
            (each.method, group, getattr(each, group))
            for each in evaluation.rankings
            for group in ("top", "rest")
        ]
        return [{"method": method, "group": group, **_box_row(box)} for method, group, box in groups if box]
    figures = ("method", "dcg", "ndcg", "shared_rank_dcg", "shared_rank_ndcg")
    return [
        {name: getattr(each, name) for name in figures} | {"alpha": evaluation.alpha}
        for each in evaluation.rankings
    ]


def _box_row(box: Box) -> dict[str, Any]:
    figures = asdict(box)
    return {"patterns": len(figures.pop("scores")), **figures}


def _pattern_row(pattern: PatternResult) -> dict[str, Any]:
    facts = ("name", "operations", "support", "control")
    figures = ("ratings", "task_score", "spread", "is_task", "disputed")
    row = {"pattern": pattern.number} | {name: getattr(pattern, name) for name in facts + figures}
    for method, standing in pattern.standings.items():
        row |= {f"{method}_{name}": value for name, value in asdict(standing).items()}
    return row | {"descriptions": " | ".join(pattern.descriptions)}
