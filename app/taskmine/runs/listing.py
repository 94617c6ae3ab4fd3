"""A ranking, searched, filtered and sorted."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from fastapi import Depends, Query
from sqlalchemy import func, or_, select
from sqlalchemy.orm import Session

from taskmine.runs.entries import Entry, curation_of, entries_of, listed_patterns
from taskmine.store.logs import contents
from taskmine.store.tables.runs import Ranking, Rating, StoredPattern
from taskmine.web.paging import Paging, Slice

Sort = Literal["rank", "support", "size", "rating"]


@dataclass(frozen=True)
class PatternFilter:
    search: str = ""
    containing: list[str] = field(default_factory=list)
    without: list[str] = field(default_factory=list)
    sort: Sort = "rank"
    dismissed: bool = False


async def _from_query(
    search: Annotated[str, Query(max_length=500, description="Text in an operation or the name.")] = "",
    containing: Annotated[
        list[str] | None, Query(max_length=50, description="Operations it must hold.")
    ] = None,
    without: Annotated[
        list[str] | None, Query(max_length=50, description="Operations it must not hold.")
    ] = None,
    sort: Annotated[Sort, Query(description="Best or highest first.")] = "rank",
    dismissed: Annotated[bool, Query(description="List the dismissed tasks instead.")] = False,
) -> PatternFilter:
    return PatternFilter(
        search.strip(), [*filter(None, containing or [])], [*filter(None, without or [])], sort, dismissed
    )


Wanted = Annotated[PatternFilter, Depends(_from_query)]


def list_entries(db: Session, ranking: Ranking, wanted: PatternFilter, paging: Paging) -> Slice[Entry]:
    curation = curation_of(db, ranking)
    query = select(StoredPattern).where(
        StoredPattern.ranking_id == ranking.id, StoredPattern.position.is_not(None)
    )
    if wanted.dismissed:
        query = query.where(StoredPattern.key.in_(curation.dismissed))
    elif hidden := curation.hidden:
        query = query.where(StoredPattern.key.not_in(hidden))
    if text := wanted.search.casefold():
        named = [key for key, choice in curation.choices.items() if text in choice.name.casefold()]
        query = query.where(
            or_(StoredPattern.words.contains(text, autoescape=True), StoredPattern.key.in_(named))
        )
    for name in {*wanted.containing, *wanted.without}:
        holds = StoredPattern.codes.contains(f",{contents(ranking.log).code_of.get(name)},")
        query = query.where(*[holds] * (name in wanted.containing), *[~holds] * (name in wanted.without))
    if wanted.sort == "rating":
        same = (Rating.dataset_id == ranking.run.dataset_id, Rating.key == StoredPattern.key)
        query = query.order_by(
            select(func.avg(Rating.value)).where(*same).scalar_subquery().desc().nulls_last()
        )
    elif wanted.sort != "rank":
        query = query.order_by(getattr(StoredPattern, wanted.sort).desc())
    found = paging.of_query(db, query.order_by(StoredPattern.position))
    return paging.holding(entries_of(db, ranking, found.items), found.total)


def neighbours(db: Session, entry: Entry) -> tuple[int | None, int | None]:
    """The ids of the patterns listed just before and after."""
    if (position := entry.pattern.position) is None:
        return None, None
    if entry.is_task:
        hidden = set(curation_of(db, entry.ranking).hidden)
        ids = {
            each.position: each.id for each in listed_patterns(db, entry.ranking) if each.key not in hidden
        }
    else:
        near = StoredPattern.position.in_((position - 1, position + 1))
        query = select(StoredPattern.position, StoredPattern.id).filter_by(ranking_id=entry.ranking.id)
        ids = dict(db.execute(query.where(near)).all())
    before, after = range(position - 1, -1, -1), range(position + 1, entry.ranking.listed)
    return next(filter(None, map(ids.get, before)), None), next(filter(None, map(ids.get, after)), None)
