"""REST for one pattern."""

from sqlalchemy.orm import Session

from taskmine.runs import choices
from taskmine.runs.digests import digest_for
from taskmine.runs.entries import fetch_entry
from taskmine.runs.evidence import Viewed, examples
from taskmine.runs.merging import follow_up_merge
from taskmine.runs.schemas import ExampleReply, NewRating, PatternChange, PatternDetail, RatingReply
from taskmine.web.paging import LARGEST_PAGE, Paged
from taskmine.web.routing import Db, Me, api_router
from taskmine.web.schemas import Page

router = api_router("patterns")


@router.get("/patterns/{pattern_id}")
def get_pattern(db: Db, pattern_id: int) -> PatternDetail:
    return _detail(db, pattern_id)


@router.patch("/patterns/{pattern_id}")
def change_pattern(db: Db, pattern_id: int, change: PatternChange) -> PatternDetail:
    """Name a pattern, or dismiss or merge a task. The choice holds in every run of the dataset."""
    entry = fetch_entry(db, pattern_id)
    if "name" in change.model_fields_set:
        choices.set_name(db, entry, change.name)
    if "dismissed" in change.model_fields_set:
        choices.set_dismissed(db, entry, change.dismissed)
    if "merged_into" in change.model_fields_set:
        choices.merge(db, entry, None if change.merged_into is None else fetch_entry(db, change.merged_into))
    db.commit()
    if "merged_into" in change.model_fields_set:
        follow_up_merge(db, entry.ranking)
    return _detail(db, pattern_id)


@router.get("/patterns/{pattern_id}/sessions", response_model=Page[ExampleReply])
def list_supporting_sessions(db: Db, pattern_id: int, view: Viewed, paging: Paged) -> object:
    """Supporting sessions with their windows. A task's windows are its occurrences."""
    found = examples(db, fetch_entry(db, pattern_id), view, paging)
    items = [
        ExampleReply(
            id=each.session.id,
            index=each.session.index,
            events=len(each.session.events),
            outliers=each.outliers,
            windows=each.windows[:LARGEST_PAGE].tolist(),
        )
        for each in found.items
    ]
    return paging.holding(items, found.total)


@router.put("/patterns/{pattern_id}/rating")
def rate_pattern(db: Db, me: Me, pattern_id: int, rating: NewRating) -> PatternDetail:
    entry = fetch_entry(db, pattern_id)
    choices.rate(db, entry, me, rating.value, rating.reason)
    if rating.name is not None:
        choices.set_name(db, entry, rating.name)
    db.commit()
    return _detail(db, pattern_id)


@router.delete("/patterns/{pattern_id}/rating", status_code=204)
def withdraw_rating(db: Db, me: Me, pattern_id: int) -> None:
    choices.withdraw_rating(db, fetch_entry(db, pattern_id), me)
    db.commit()


@router.get("/patterns/{pattern_id}/ratings", response_model=Page[RatingReply])
def list_pattern_ratings(db: Db, pattern_id: int, paging: Paged) -> object:
    return paging.of_list(choices.ratings_of(db, fetch_entry(db, pattern_id)))


def _detail(db: Session, pattern_id: int) -> PatternDetail:
    entry = fetch_entry(db, pattern_id)
    digest = digest_for(db, entry)
    figures = digest.figures
    return PatternDetail.of(
        db, entry, outliers=figures["bins"], median_outliers=figures["median"], anatomy=digest.anatomy
    )
