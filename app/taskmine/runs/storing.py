"""A method's result into the database."""

import json
import math
from dataclasses import asdict
from functools import partial
from typing import Any

from sqlalchemy import select

from taskmine.jobs.work import Work
from taskmine.log import Log
from taskmine.mining import METHODS, MiningOptions, Result
from taskmine.mining.tasks.model import TaskList
from taskmine.progress import part
from taskmine.runs.digests import Source, work_out
from taskmine.runs.entries import Entry, entries_of
from taskmine.runs.keys import pattern_key
from taskmine.runs.occurrences import stage_occurrences
from taskmine.store.database import insert_in_steps
from taskmine.store.tables.runs import Digest, Ranking, Run, StoredPattern

# Patterns further down get their digest on a first visit.
DIGESTED_PATTERNS = 500


def publish_ranking(work: Work, run: Run, log: Log, options: MiningOptions, result: Result) -> Ranking:
    """Store a result for `log`, which is the run's, and reveal it whole."""
    db = work.db
    ranking = Ranking(
        run_id=run.id,
        log_id=run.log_id,
        staged_by=work.lease,
        method=result.method,
        options=asdict(options),
        listed=len(result.patterns),
        sessions=result.sessions,
        min_support=result.min_support,
        complete=result.complete,
        notes=list(result.notes),
        details={"background": result.background, "explained": result.explained}
        if isinstance(result, TaskList)
        else {},
    )
    db.add(ranking)
    db.commit()
    rows = (
        pattern_row(ranking, log, position, asdict(each)) for position, each in enumerate(result.patterns)
    )
    insert_in_steps(db, StoredPattern, rows)
    if isinstance(result, TaskList):
        stage_occurrences(db, ranking, result.occurrences)
    insert_in_steps(db, Digest, _digests(work, ranking))
    with work.publishing(ranking):
        db.expire(run, ["rankings"])
    return ranking


def pattern_row(ranking: Ranking, log: Log, position: int | None, fields: dict[str, Any]) -> dict[str, Any]:
    """Whatever `fields` holds beyond rank, operations, score and support becomes the row's details."""
    operations = list(fields.pop("operations"))
    if "forms" in fields:  # As text, since they are most of a task's row and no page reads them.
        fields["forms"] = json.dumps(fields["forms"])
    return {
        "ranking_id": ranking.id,
        "position": position,
        "rank": fields.pop("rank"),
        "key": pattern_key(operations, ordered=METHODS[ranking.method].ordered),
        "operations": operations,
        "size": len(operations),
        "score": fields.pop("score"),
        "support": fields.pop("support"),
        "details": fields,
        "codes": "," + "".join(f"{log.code_of[name]}," for name in operations),
        "words": "\n".join(operations).casefold(),
    }


def _digests(work: Work, ranking: Ranking) -> list[dict[str, Any]]:
    from taskmine.mining.budget import Budget, spread  # It loads numba, which pages do without.

    first = select(StoredPattern).where(
        StoredPattern.ranking_id == ranking.id, StoredPattern.position < DIGESTED_PATTERNS
    )
    entries, source = entries_of(work.db, ranking, work.db.scalars(first).all()), Source.of(work.db, ranking)

    def digest(entry: Entry) -> dict[str, Any]:
        return {"pattern_id": entry.id, "merged": entry.merged_positions, **work_out(source, entry)}

    # One entry goes first, and so loads whatever the threads would each load for themselves.
    rows = [digest(entry) for entry in entries[:1]]
    gathering = part(work.progress, 0.8, 1)
    return rows + spread(digest, entries[1:], Budget(math.inf), partial(gathering, "Gathering the evidence"))
