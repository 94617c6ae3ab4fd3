"""What a pattern's page needs from the whole log, worked out once so that a visit loads few sessions."""

from dataclasses import asdict, dataclass
from typing import Any, get_args

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from taskmine.analysis.anatomy import anatomy, events_within, marks
from taskmine.analysis.overview import histogram
from taskmine.analysis.sampling import Order, View
from taskmine.log import Log, among
from taskmine.mining.evidence import Support, supporting
from taskmine.mining.tasks.model import Occurrences
from taskmine.runs.entries import Entry
from taskmine.runs.occurrences import load_occurrences
from taskmine.store.database import once_a_transaction, upsert
from taskmine.store.logs import load_log
from taskmine.store.packing import pack, steps_of, unpack
from taskmine.store.tables.runs import Digest, Ranking

# The sample holds this many sessions of every view that the page links to.
SAMPLED_SESSIONS = 200
SAMPLED_FROM = 20_000  # Sessions. Ordering fewer takes well under a millisecond.
EXACT_BINS = 8

_DIGEST = select(Digest).filter_by(pattern_id=bindparam("pattern_id"), merged=bindparam("merged"))


@dataclass(frozen=True)
class Source:
    """All that a ranking's digests are made from. Unlike a database session, threads can share it."""

    log: Log
    occurrences: Occurrences
    method: str
    min_ratio: float | None
    background: list[str]

    @classmethod
    def of(cls, db: Session, ranking: Ranking) -> "Source":
        occurrences = load_occurrences(db, ranking) if ranking.method == "tasks" else Occurrences.none()
        background = ranking.details.get("background", [])
        return cls(
            load_log(db, ranking.log), occurrences, ranking.method, ranking.options["min_ratio"], background
        )


def digest_for(db: Session, entry: Entry) -> Digest:
    key = {"pattern_id": entry.id, "merged": entry.merged_positions}
    digest = once_a_transaction(db, ("digest", *key.values()), lambda: db.scalar(_DIGEST, key))
    if digest is None:
        upsert(db, Digest, key, work_out(Source.of(db, entry.ranking), entry))
        db.commit()
        digest = db.scalars(_DIGEST, key).one()
    return digest


def work_out(source: Source, entry: Entry) -> dict[str, Any]:
    support = _whole_support(source, entry)
    bins = histogram(support.outliers, exact_below=EXACT_BINS)
    figures = {
        "sessions": len(support.sessions),
        "median": float(np.median(support.outliers)) if bins else None,
        "mean": float(np.mean(support.outliers)) if bins else None,
        "bins": [asdict(each) for each in bins],
    }
    row = {"figures": figures, "sample": _packed(support), "support": None, "anatomy": None}
    if len(support.sessions) > SAMPLED_FROM:
        firsts = [view.first(support, SAMPLED_SESSIONS, seed_of(entry)) for view in _sampled_views(figures)]
        rows = np.unique(np.concatenate(firsts))
        row |= {"sample": _packed(Support(*(each[rows] for each in support))), "support": row["sample"]}
    if not (entry.is_task and bins):
        return row
    log, occurrences = source.log, source.occurrences
    figures["users"] = (
        None if log.users is None else log.users.gather(support.sessions).drop_nulls().n_unique()
    )
    steps = sorted({name for task in (entry.pattern, *entry.merged) for name in task.operations})
    expected = {*entry.members, *source.background}
    found = anatomy(log, occurrences, _own(occurrences.task, entry), steps, expected)
    return row | {"anatomy": asdict(found)}


def enough_support(digest: Digest, view: View, needed: int) -> tuple[Support, int]:
    """The sample if it holds the view's first `needed` sessions, else them all; and the view's total."""
    totals = _sampled_views(digest.figures)
    if view in totals and needed <= SAMPLED_SESSIONS:
        return _unpacked(digest.sample), totals[view]
    support = _unpacked(digest.support or digest.sample)
    return support, int(view.holds(support).sum())


def _sampled_views(figures: dict[str, Any]) -> dict[View, int]:
    """The views that a page links to, with their sessions."""
    ranges = {(each["low"], each["high"]): each["count"] for each in figures["bins"]}
    totals = {View(order): figures["sessions"] for order in get_args(Order)}
    return totals | {View("random", *bounds): count for bounds, count in ranges.items()}


def _packed(support: Support) -> bytes:
    table = pl.DataFrame({"step": steps_of(support.sessions), "outliers": support.outliers})
    return pack(table.select(column.shrink_dtype() for column in table), compressed=True)


def _unpacked(packed: bytes) -> Support:
    steps, outliers = (column.to_numpy() for column in unpack(packed).get_columns())
    return Support(np.cumsum(steps, dtype=np.int32), outliers.astype(np.int32))


def _whole_support(source: Source, entry: Entry) -> Support:
    """For a task: the sessions with an occurrence, and the outliers of the cleanest one in each."""
    log, occurrences = source.log, source.occurrences
    if not entry.is_task:
        return supporting(log, entry.pattern.operations, source.method, source.min_ratio)
    own = _own(occurrences.task, entry)
    owner, codes = events_within(log.events, occurrences.start[own], occurrences.stop[own])
    is_outlier = ~marks(log, {*entry.members, *source.background})
    outliers = np.bincount(owner[is_outlier[codes]], minlength=len(own))
    sessions = np.searchsorted(log.offsets, occurrences.start[own], side="right") - 1
    firsts = np.flatnonzero(np.diff(sessions, prepend=-1))
    return Support(sessions[firsts].astype(np.int32), np.minimum.reduceat(outliers, firsts).astype(np.int32))


def seed_of(entry: Entry) -> int:
    return int(entry.pattern.key[:8], 16)


def _own(tasks: NDArray[np.int32], entry: Entry) -> NDArray[np.intp]:
    return np.flatnonzero(among(tasks, entry.positions))
