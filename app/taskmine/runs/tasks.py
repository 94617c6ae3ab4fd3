"""The task list as a whole: as it was mined, as analysts have curated it, and why a set is not on it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from taskmine.errors import InputError
from taskmine.mining import evidence
from taskmine.mining import tasks as task_mining
from taskmine.mining.tasks.model import Occurrences, Task, TaskList
from taskmine.runs.digests import digest_for
from taskmine.runs.entries import Entry, entries_of, listed_patterns
from taskmine.runs.occurrences import load_occurrences
from taskmine.runs.storing import pattern_row
from taskmine.store.database import once_a_transaction, upsert
from taskmine.store.logs import contents, load_log
from taskmine.store.tables.runs import Ranking, StoredPattern


@dataclass(frozen=True)
class TaskFigures:
    occurrences: int
    sessions: int
    users: int | None
    share: float


def task_figures(db: Session, entry: Entry) -> TaskFigures:
    """A task's figures, counting those merged into it."""
    forms = [task.details for task in (entry.pattern, *entry.merged)]
    # Sessions and users do not add up.
    distinct = digest_for(db, entry).figures if entry.merged else forms[0]
    return TaskFigures(
        occurrences=sum(form["occurrences"] for form in forms),
        sessions=distinct["sessions"],
        users=distinct.get("users"),
        share=sum(form["share"] for form in forms),
    )


def as_task(stored: StoredPattern) -> Task:
    fields = {name: getattr(stored, name) for name in ("rank", "operations", "score", "support")}
    return Task.from_dict(fields | stored.details | {"forms": json.loads(stored.details["forms"])})


def load_task_list(db: Session, ranking: Ranking) -> TaskList:
    """The list as it was mined."""
    return TaskList(
        method=ranking.method,
        patterns=[as_task(each) for each in listed_patterns(db, ranking)],
        sessions=ranking.sessions,
        background=tuple(ranking.details["background"]),
        explained=ranking.details["explained"],
        occurrences=load_occurrences(db, ranking),
    )


def curated_tasks(db: Session, ranking: Ranking) -> list[Entry]:
    """The list as it is shown: without the dismissed, and with merged tasks as one."""
    entries = once_a_transaction(
        db, ("tasks", ranking.id), lambda: entries_of(db, ranking, listed_patterns(db, ranking))
    )
    return [entry for entry in entries if not (entry.dismissed or entry.merged_into)]


def renumbered(occurrences: Occurrences, tasks: Sequence[Entry]) -> Occurrences:
    """The occurrences of these entries, with `task` as an index into them."""
    positions = [(position, index) for index, entry in enumerate(tasks) for position in entry.positions]
    index_at = np.full(
        max([occurrences.task.max(initial=0), *(each[0] for each in positions)]) + 1, -1, np.int32
    )
    for position, index in positions:
        index_at[position] = index
    task = index_at[occurrences.task]
    return Occurrences(task[task >= 0], occurrences.start[task >= 0], occurrences.stop[task >= 0])


def try_set(db: Session, ranking: Ranking, names: Sequence[str]) -> StoredPattern:
    """The listed task with these operations, or an unlisted pattern that says why there is none."""
    operations = sorted({_operation_named(ranking, name) for name in names if name.strip()})
    if len(operations) < 2:
        raise InputError("Give at least two different operations.")
    log = load_log(db, ranking.log)
    outliers = evidence.supporting(log, operations).outliers
    verdict = task_mining.explain(log, load_task_list(db, ranking), operations)
    fields = {
        **vars(verdict),
        "rank": None,
        "support": len(outliers),
        "cohesion": evidence.score("cohesion", len(operations), np.bincount(outliers))
        if len(outliers)
        else None,
    }
    row = pattern_row(ranking, log, None, fields)
    key = {name: row.pop(name) for name in ("ranking_id", "key")}
    query = select(StoredPattern).filter_by(**key)
    if db.scalar(query) is None:
        upsert(db, StoredPattern, key, row)
        db.commit()
    pattern = db.scalars(query).one()
    digest_for(db, entries_of(db, ranking, [pattern])[0])  # While the log is at hand.
    return pattern


def _operation_named(ranking: Ranking, text: str) -> str:
    layout, name = contents(ranking.log), text.strip()
    if name in layout.code_of:
        return name
    if len(alike := [each for each in layout.operations if each.casefold() == name.casefold()]) == 1:
        return alike[0]
    close = get_close_matches(name[:200], layout.operations[:5_000], n=1)
    raise InputError(
        f"This log has no operation {name!r:.200}." + "".join(f" Did you mean {each!r}?" for each in close)
    )
