"""Two rankings of a run side by side, with each pattern's rank in both (the paper's R1 and R2)."""

import time
from dataclasses import asdict, dataclass
from typing import Any, Literal

from pydantic import TypeAdapter
from sqlalchemy import select
from sqlalchemy.orm import Session

from taskmine.errors import InputError
from taskmine.jobs.work import Work
from taskmine.progress import Progress, part
from taskmine.rankings import findings
from taskmine.rankings.standings import Standing, Standings
from taskmine.runs.service import ready_log, ready_ranking
from taskmine.store.database import fetch
from taskmine.store.logs import load_log
from taskmine.store.tables.findings import Finding
from taskmine.store.tables.runs import Choice, Run, StoredPattern
from taskmine.web.paging import Paging, Slice

MOST_COMPARED = 1_000  # From the top of each list.
MEASURING_SECONDS = 30  # After this, patterns that the other ranking does not list are left unscored.
BASELINE = "cohesive-itemsets"

Order = Literal["rank", "disagreement"]


@dataclass(frozen=True)
class Row:
    operations: list[str]
    own: Standing
    other: Standing
    disagreement: float  # The other rank over its own. 0 if the other ranking's limits rule the pattern out.


@dataclass(frozen=True)
class Side:
    method: str
    listed: int
    compared: int
    shared: int  # How many of the compared patterns the other ranking lists too.
    patterns: Slice[Row]


_ROWS = TypeAdapter(list[Row])


def default_rival(run: Run, method: str) -> str:
    """The paper's baseline, unless the run holds only some other method to compare with."""
    held = [each.method for each in run.rankings if each.method not in (method, "tasks")]
    return held[-1] if held and BASELINE not in held else BASELINE if method != BASELINE else "cohesion"


def compared(db: Session, run: Run, left: str, right: str, retry: bool) -> Finding:
    if left == right:
        raise InputError("Choose two different methods to compare.")
    one, other = sorted(ready_ranking(run, method).method for method in (left, right))
    return findings.ask(db, run, compare, "Comparing two rankings", retry, one=one, other=other)


def side_of(run: Run, content: dict[str, Any], method: str, order: Order, paging: Paging) -> Side:
    rows = content[method]
    shared = sum(row["other"]["status"] == "listed" for row in rows)
    if order == "disagreement":
        rows = sorted((row for row in rows if row["disagreement"] > 1), key=lambda row: -row["disagreement"])
    page = paging.holding(_ROWS.validate_python(paging.of_list(rows).items), len(rows))
    return Side(method, ready_ranking(run, method).listed, len(content[method]), shared, page)


def names_of(db: Session, run: Run, sides: list[Side]) -> dict[int, str]:
    """What people have called the patterns shown, by id."""
    shown = [row.own.pattern_id for side in sides for row in side.patterns.items]
    query = select(StoredPattern.id, Choice.name).join(Choice, Choice.key == StoredPattern.key)
    rows = db.execute(query.where(StoredPattern.id.in_(shown), Choice.dataset_id == run.dataset_id))
    return {pattern_id: name for pattern_id, name in rows if name}


def compare(work: Work, run_id: int, topic: str, one: str, other: str) -> None:
    run = fetch(work.db, Run, run_id)
    log = load_log(work.db, ready_log(run))
    first, second = (Standings(work.db, ready_ranking(run, method), log) for method in (one, other))
    content = {
        one: [asdict(row) for row in _rows(first, second, part(work.progress, 0, 0.5))],
        other: [asdict(row) for row in _rows(second, first, part(work.progress, 0.5, 1))],
    }
    findings.answer(work, run_id, topic, content, f"/runs/{run_id}/rankings?left={one}&right={other}")


def _rows(own: Standings, other: Standings, progress: Progress) -> list[Row]:
    patterns, deadline = own.listed[:MOST_COMPARED], time.monotonic() + MEASURING_SECONDS
    measured = []
    for number, (operations, _) in enumerate(patterns):
        progress("Scoring each list by the other method", number / len(patterns) / 2)
        standing = other.find(operations, own.ordered)
        if standing is None and time.monotonic() < deadline:
            standing = other.measure(operations, own.ordered)
        measured.append((operations, standing or Standing(status="unlisted")))
    standings = other.with_ranks(measured, part(progress, 0.5, 1))
    return [
        Row(list(operations), here, there, _disagreement(here, there, len(other.listed)))
        for (operations, here), there in zip(patterns, standings, strict=True)
    ]


def _disagreement(own: Standing, other: Standing, listed_by_other: int) -> float:
    """A ratio, since 1st against 50th is a wider gap than 300th against 400th."""
    other_rank = listed_by_other + 1 if other.status == "unlisted" else other.rank or 0
    return other_rank / (own.rank or 1)
