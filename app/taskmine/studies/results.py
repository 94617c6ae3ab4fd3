"""A study's ratings, by pattern and as the paper's evaluation. Real and simulated ones never mix."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from sqlalchemy import Select, select
from sqlalchemy.orm import Session, contains_eager

from taskmine.metrics import TASK_THRESHOLD
from taskmine.store.cache import remembered
from taskmine.store.database import upsert
from taskmine.store.tables.runs import Choice
from taskmine.store.tables.studies import Answer, Rater, Study, StudyPattern
from taskmine.studies.design import Standing
from taskmine.studies.evaluation import Evaluation, evaluate, is_disputed
from taskmine.studies.raters import SIMULATED
from taskmine.studies.service import patterns_of

DESCRIPTIONS_LISTED = 3


@dataclass(frozen=True)
class PatternResult:
    """A row of the paper's Table 6."""

    number: int
    name: str
    operations: list[str]
    support: int
    control: bool
    standings: dict[str, Standing]
    task_score: float | None
    spread: float | None  # The standard deviation.
    counts: list[int]  # Of the ratings 1 to 5.
    is_task: bool | None
    disputed: bool
    descriptions: list[str]  # The commonest few.

    @property
    def ratings(self) -> int:
        return sum(self.counts)


@dataclass(frozen=True)
class Results:
    simulated: bool
    patterns: list[PatternResult]  # Highest task score first, and the unrated last.
    evaluate: Callable[[], Evaluation]

    @cached_property
    def evaluation(self) -> Evaluation:
        return self.evaluate()


def results_of(db: Session, study: Study, *, simulated: bool = False) -> Results:
    patterns = patterns_of(db, study)
    columns = (Answer.rater_id, Answer.number, Answer.value, Answer.description)
    query = _rated(select(*columns), study, simulated)
    rows = db.execute(query.order_by(Answer.value.desc(), Rater.id)).all()
    row_of = {rater: row for row, rater in enumerate(sorted({each.rater_id for each in rows}))}
    table = np.full((len(row_of), len(patterns)), np.nan)
    said: defaultdict[int, list[str]] = defaultdict(list)
    for rater, number, value, description in rows:
        table[row_of[rater], number - 1] = value
        said[number] += [description] if description else []

    named = select(Choice.key, Choice.name).where(Choice.key.in_([pattern.key for pattern in patterns]))
    names = dict(db.execute(named.where(Choice.dataset_id == study.dataset_id)).all())
    listed = [
        _result(
            each, names.get(each.key, ""), column[~np.isnan(column)].astype(int).tolist(), said[each.number]
        )
        for each, column in zip(patterns, table.T, strict=True)
    ]
    methods = [ranking["method"] for ranking in study.rankings]
    standings = {method: tuple(each.standings[method] for each in listed) for method in methods}
    listed.sort(key=lambda each: (-(each.task_score or 0), each.standings[methods[0]].position))
    given = ("evaluation", table.tobytes(), study.k, *standings.items())
    work = partial(evaluate, table, standings, study.k)
    return Results(
        simulated, listed, partial(remembered, given, work, size=table.nbytes + 2_000 * len(listed))
    )


def ratings_query(study: Study, *, simulated: bool, number: int | None = None) -> Select[Any]:
    query = _rated(select(Answer), study, simulated).options(contains_eager(Answer.rater))
    query = query.order_by(Rater.id, Answer.number)
    return query if number is None else query.where(Answer.number == number)


def has_simulated(db: Session, study: Study) -> bool:
    return db.scalar(select(Rater.id).filter_by(study_id=study.id, source=SIMULATED).limit(1)) is not None


def name_task(db: Session, study: Study, pattern: StudyPattern, name: str) -> None:
    """The name holds for these operations in every run on the dataset."""
    upsert(db, Choice, {"dataset_id": study.dataset_id, "key": pattern.key}, {"name": name})
    db.commit()


def _rated(query: Select[*tuple[Any, ...]], study: Study, simulated: bool) -> Select[*tuple[Any, ...]]:
    kind = Rater.source == SIMULATED if simulated else Rater.source != SIMULATED
    return query.join(Answer.rater).where(Rater.study_id == study.id, kind, Answer.value.is_not(None))


def _result(pattern: StudyPattern, name: str, values: list[int], descriptions: list[str]) -> PatternResult:
    standings = {method: Standing(**fields) for method, fields in pattern.standings.items()}
    score = sum(values) / len(values) if values else None
    spelling = {text.casefold(): text for text in reversed(descriptions)}
    commonest = Counter(text.casefold() for text in descriptions).most_common(DESCRIPTIONS_LISTED)
    return PatternResult(
        number=pattern.number,
        name=name,
        operations=pattern.operations,
        support=pattern.support,
        control=not any(standing.top for standing in standings.values()),
        standings=standings,
        task_score=score,
        spread=math.dist(values, [score] * len(values)) / math.sqrt(len(values) - 1)
        if score and len(values) > 1
        else None,
        counts=[values.count(value) for value in range(1, 6)],
        is_task=None if score is None else score > TASK_THRESHOLD,
        disputed=is_disputed(values),
        descriptions=[spelling[text] for text, _ in commonest],
    )
