"""What the support threshold does to the number of patterns, and where a ranking's score drops."""

from dataclasses import asdict, dataclass

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from taskmine.analysis.cutoff import Level, suggest_cutoff
from taskmine.jobs.work import Work
from taskmine.mining.support import threshold
from taskmine.progress import part
from taskmine.rankings import findings
from taskmine.runs.service import ready_log
from taskmine.store.database import fetch
from taskmine.store.logs import load_log
from taskmine.store.tables.findings import Finding
from taskmine.store.tables.runs import Ranking, Run, StoredPattern

SHARES = (0.01, 0.02, 0.05, 0.1)
MOST_CHARTED = 5_000


@dataclass(frozen=True)
class ScoreCurve:
    levels: list[Level]
    cutoff: Level | None


def itemset_counts(db: Session, run: Run, retry: bool) -> Finding:
    ready_log(run)
    return findings.ask(db, run, count_at_each_share, "Counting itemsets", retry)


def count_at_each_share(work: Work, run_id: int, topic: str) -> None:
    from taskmine.mining.census import count_itemsets

    log = load_log(work.db, ready_log(fetch(work.db, Run, run_id)))
    rows = []
    for number, share in enumerate(SHARES):
        needed = threshold(share, len(log))
        census = count_itemsets(
            log, needed, part(work.progress, number / len(SHARES), (number + 1) / len(SHARES))
        )
        rows.append({"share": share, "min_support": needed, **asdict(census)})
    findings.answer(work, run_id, topic, {"items": rows}, f"/runs/{run_id}/thresholds")


def score_curve(db: Session, ranking: Ranking) -> ScoreCurve:
    query = (
        select(StoredPattern.rank, func.max(StoredPattern.score), func.count())
        .where(StoredPattern.ranking_id == ranking.id, StoredPattern.position < MOST_CHARTED)
        .group_by(StoredPattern.rank)
        .order_by(StoredPattern.rank)
    )
    levels = [Level(rank or 0, score or 0.0, patterns) for rank, score, patterns in db.execute(query)]
    return ScoreCurve(levels, suggest_cutoff(levels))
