"""A stored pattern together with what people have said of it."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import bindparam, func, select
from sqlalchemy.orm import Session

from taskmine.errors import NotFoundError
from taskmine.store.cache import remembered
from taskmine.store.database import fetch, once_a_transaction
from taskmine.store.tables.runs import Choice, Ranking, Rating, StoredPattern

LABELLED_OPERATIONS = 3

_CHOICES = select(Choice).filter_by(dataset_id=bindparam("dataset")).execution_options(populate_existing=True)
_RATINGS = (
    select(Rating.key, func.avg(Rating.value), func.count())
    .where(Rating.dataset_id == bindparam("dataset"))
    .group_by(Rating.key)
)


@dataclass(frozen=True)
class RatingSummary:
    mean: float | None = None
    count: int = 0


UNRATED = RatingSummary()


@dataclass  # A page makes one for every task, and frozen ones take three times as long.
class Entry:
    ranking: Ranking
    pattern: StoredPattern  # It may be shared between requests, and then has no `ranking` of its own.
    name: str = ""
    rating: RatingSummary = UNRATED
    dismissed: bool = False
    merged: Sequence[StoredPattern] = ()  # The tasks that were merged into this one.
    merged_into: StoredPattern | None = None

    @property
    def id(self) -> int:
        return self.pattern.id

    @property
    def is_task(self) -> bool:
        """Whether it has occurrences. A set typed into the task list has only the paper's windows."""
        return self.ranking.method == "tasks" and self.pattern.position is not None

    @property
    def label(self) -> str:
        """Its name, or else its first steps."""
        steps = self.pattern.steps
        more = f" and {len(steps) - LABELLED_OPERATIONS} more" if len(steps) > LABELLED_OPERATIONS else ""
        return self.name or ", ".join(steps[:LABELLED_OPERATIONS]) + more + self._merged_in

    @property
    def full_name(self) -> str:
        return self.name or ", ".join(self.pattern.steps) + self._merged_in

    @property
    def _merged_in(self) -> str:
        return f" (+{len(self.merged)} merged)" if self.merged else ""

    @property
    def positions(self) -> list[int]:
        return [each.position for each in (self.pattern, *self.merged) if each.position is not None]

    @property
    def merged_positions(self) -> str:
        return "+".join(str(each.position) for each in self.merged)

    @property
    def members(self) -> set[str]:
        """Every operation that counts as one of its steps."""
        forms = [self.pattern, *self.merged]
        steps = [each.operations + each.details.get("optional", []) for each in forms]
        steps += [variant["operations"] for each in forms for variant in each.details.get("variants", [])]
        return set().union(*steps)


def listed_patterns(db: Session, ranking: Ranking) -> Sequence[StoredPattern]:
    """A ranking's rows, by position. They never change, so requests share them."""

    def read() -> Sequence[StoredPattern]:
        query = select(StoredPattern).filter_by(ranking_id=ranking.id).where(StoredPattern.position >= 0)
        with Session(db.connection()) as own:  # Closing it sets the rows free of any session.
            return own.scalars(query.order_by(StoredPattern.position)).all()

    return remembered(("patterns", ranking.log.uid, ranking.id), read, size=20_000 * ranking.listed)


class Curation:
    """A dataset's choices, as they bear on one ranking. Only the task list is merged and dismissed from."""

    def __init__(self, db: Session, ranking: Ranking) -> None:
        choices = db.scalars(_CHOICES, {"dataset": ranking.run.dataset_id})
        self.choices = {choice.key: choice for choice in choices}
        self.target_of: dict[str, StoredPattern] = {}
        self.merged_into: dict[str, list[StoredPattern]] = {}
        self.dismissed: dict[str, StoredPattern] = {}
        if ranking.method != "tasks" or not self.choices:
            return
        tasks = {task.key: task for task in listed_patterns(db, ranking)}
        for key, task in tasks.items():
            if key not in self.choices:
                continue
            if targets := [tasks[each] for each in self.chain(key)[1:] if each in tasks]:
                self.target_of[key] = targets[-1]
                self.merged_into.setdefault(targets[-1].key, []).append(task)
            elif self.choices[key].dismissed:
                self.dismissed[key] = task

    @property
    def hidden(self) -> list[str]:
        """The keys of the tasks that are dismissed, or merged into another."""
        return [*self.dismissed, *self.target_of]

    def name_of(self, key: str) -> str:
        return self.choices[key].name if key in self.choices else ""

    def chain(self, key: str) -> list[str]:
        """This key, the one it was merged into, and so on."""
        keys = [key]
        while (
            (choice := self.choices.get(keys[-1])) and choice.merged_into and choice.merged_into not in keys
        ):
            keys.append(choice.merged_into)
        return keys

    def dismissed_share(self) -> float:
        tasks = [
            each for key, task in self.dismissed.items() for each in (task, *self.merged_into.get(key, []))
        ]
        return float(sum(task.details["share"] for task in tasks))


def curation_of(db: Session, ranking: Ranking) -> Curation:
    return once_a_transaction(db, ("curation", ranking.id), lambda: Curation(db, ranking))


def entries_of(db: Session, ranking: Ranking, patterns: Sequence[StoredPattern]) -> list[Entry]:
    curation, ratings = curation_of(db, ranking), _ratings_in(db, ranking.run.dataset_id)
    return [
        Entry(
            ranking,
            pattern,
            name=curation.name_of(pattern.key),
            rating=ratings.get(pattern.key, UNRATED),
            dismissed=pattern.key in curation.dismissed,
            merged=curation.merged_into.get(pattern.key, ()),
            merged_into=curation.target_of.get(pattern.key),
        )
        for pattern in patterns
    ]


def fetch_entry(db: Session, pattern_id: int) -> Entry:
    pattern = fetch(db, StoredPattern, pattern_id)
    if pattern.ranking.staged_by:
        raise NotFoundError(f"There is no pattern {pattern_id}.")
    return entries_of(db, pattern.ranking, [pattern])[0]


def entries_at(db: Session, ranking: Ranking, positions: Sequence[int]) -> dict[int, Entry]:
    """The entry that stands for each of these positions: its own, or the one that it was merged into."""
    curation, tasks = curation_of(db, ranking), listed_patterns(db, ranking)
    patterns = [tasks[position] for position in set(positions)]
    entries = entries_of(db, ranking, [curation.target_of.get(each.key, each) for each in patterns])
    return {each.position or 0: entry for each, entry in zip(patterns, entries, strict=True)}


def _ratings_in(db: Session, dataset_id: int) -> dict[str, RatingSummary]:
    def read() -> dict[str, RatingSummary]:
        rows = db.execute(_RATINGS, {"dataset": dataset_id})
        return {key: RatingSummary(float(mean), count) for key, mean, count in rows}

    return once_a_transaction(db, ("ratings", dataset_id), read)
