"""Pages for one pattern: its evidence, its rating, and whole sessions."""

from typing import Annotated, Any

from fastapi import Form, Request, Response
from sqlalchemy.orm import Session

from taskmine.errors import NotFoundError
from taskmine.runs import choices, service, transcript
from taskmine.runs.diagram import lay_out
from taskmine.runs.digests import digest_for
from taskmine.runs.entries import Entry, entries_at, fetch_entry
from taskmine.runs.evidence import Viewed, examples, marker_for, rows_of
from taskmine.runs.listing import neighbours
from taskmine.runs.merging import follow_up_merge
from taskmine.runs.tasks import curated_tasks, task_figures
from taskmine.store.database import fetch
from taskmine.store.logs import contents
from taskmine.store.sessions import load_sessions, time_span
from taskmine.store.tables.runs import Run
from taskmine.web.paging import EVENTS_ON_A_PAGE, Offset, Paging
from taskmine.web.routing import Db, Me, page_router, redirect
from taskmine.web.steps import Marker, Place
from taskmine.web.templating import render

router = page_router()

EXAMPLES_ON_A_PAGE = 20
LONG_ROUTINE = 16  # Operations. Each example then fills a screen, and twenty would bury the anatomy.
LONG_EXAMPLES_ON_A_PAGE = 5
MERGE_CHOICES = 200


@router.get("/patterns/{pattern_id}")
def evidence_page(request: Request, db: Db, pattern_id: int, view: Viewed, offset: Offset = 0) -> Response:
    entry = fetch_entry(db, pattern_id)
    ranking = entry.ranking
    digest = digest_for(db, entry)
    is_long = len(entry.pattern.operations) >= LONG_ROUTINE
    paging = Paging(offset, LONG_EXAMPLES_ON_A_PAGE if is_long else EXAMPLES_ON_A_PAGE)
    found = examples(db, entry, view, paging)
    return render(
        request,
        "patterns/evidence.html",
        entry=entry,
        ranking=ranking,
        run=ranking.run,
        digest=digest,
        view=view,
        examples=found,
        is_long=is_long,
        rows=rows_of(entry, found, view.order),
        ratings=choices.ratings_of(db, entry) if entry.rating.count else [],
        neighbours=neighbours(db, entry),
        **_task_context(db, entry, digest.anatomy),
    )


@router.get("/patterns/{pattern_id}/sessions/{index}/steps")
def unfolded_steps(
    request: Request, db: Db, pattern_id: int, index: int, start: Offset, stop: Offset, place: Place
) -> Response:
    entry = fetch_entry(db, pattern_id)
    [session] = load_sessions(db, entry.ranking.log, [index])
    pieces = marker_for(entry).unfold(session.events, start, stop, place)
    return render(request, "macros/unfolded.html", pieces=pieces, url=request.url.path)


@router.post("/patterns/{pattern_id}/rating")
def rating_form(
    request: Request,
    db: Db,
    me: Me,
    pattern_id: int,
    value: Annotated[int | None, Form(ge=1, le=5)] = None,
    name: Annotated[str, Form(max_length=200)] = "",
    name_shown: Annotated[str, Form()] = "",
    reason: Annotated[str, Form(max_length=5_000)] = "",
) -> Response:
    entry = fetch_entry(db, pattern_id)
    if value is not None:
        choices.rate(db, entry, me, value, reason.strip())
    if name != name_shown:  # An untouched field must not undo a name that a colleague gave meanwhile.
        choices.set_name(db, entry, name.strip())
    db.commit()
    return render(
        request,
        "patterns/saved.html",
        entry=fetch_entry(db, pattern_id),
        ratings=choices.ratings_of(db, entry),
        name=name,
        reason_waits=value is None and bool(reason.strip()),
    )


@router.post("/patterns/{pattern_id}/dismiss")
def dismiss_button(request: Request, db: Db, pattern_id: int, dismissed: Annotated[bool, Form()]) -> Response:
    choices.set_dismissed(db, fetch_entry(db, pattern_id), dismissed)
    db.commit()
    return redirect(request, f"/patterns/{pattern_id}")


@router.post("/patterns/{pattern_id}/merge")
def merge_button(
    request: Request, db: Db, pattern_id: int, target: Annotated[int | None, Form()] = None
) -> Response:
    entry = fetch_entry(db, pattern_id)
    choices.merge(db, entry, None if target is None else fetch_entry(db, target))
    db.commit()
    follow_up_merge(db, entry.ranking)
    return redirect(request, f"/patterns/{target or pattern_id}")


@router.get("/runs/{run_id}/sessions/{index}")
def run_session_page(
    request: Request, db: Db, run_id: int, index: int, pattern: int | None = None, offset: Offset = 0
) -> Response:
    run = fetch(db, Run, run_id)
    log = service.ready_log(run)
    [session] = load_sessions(db, log, [index])
    paging = Paging(offset, EVENTS_ON_A_PAGE)
    entry = None if pattern is None else fetch_entry(db, pattern)
    if entry is None:
        brackets, outside = (
            transcript.task_brackets(db, run, session, paging),
            Marker(contents(log).operations),
        )
    elif entry.ranking.run_id == run.id:
        brackets, outside = transcript.window_brackets(db, entry, session, paging), marker_for(entry)
    else:
        raise NotFoundError(f"Run {run.id} has no pattern {pattern}.")
    return render(
        request,
        "runs/session.html",
        run=run,
        entry=entry,
        session=session,
        span=time_span(db, log, session),
        passages=transcript.passages(session, brackets, outside, paging),
        events=paging.of_list(range(len(session.events))),
    )


def _task_context(db: Session, entry: Entry, anatomy: dict[str, Any] | None) -> dict[str, Any]:
    ranking = entry.ranking
    if not entry.is_task:
        related = entry.pattern.details.get("related")
        return {"related": None if related is None else entries_at(db, ranking, [related]).get(related)}
    near = [each["task"] for each in anatomy["before"] + anatomy["after"]] if anatomy else []
    return {
        "figures": task_figures(db, entry),
        "diagram": anatomy and lay_out(anatomy),
        "tasks_at": entries_at(db, ranking, near),
        "other_tasks": curated_tasks(db, ranking)[:MERGE_CHOICES],
    }
