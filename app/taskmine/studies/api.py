"""REST for analysts: setting a study up, and reading its results."""

from typing import Annotated

from fastapi import Query, Request, Response, UploadFile

from taskmine.store.database import fetch
from taskmine.store.tables.datasets import Dataset
from taskmine.store.tables.runs import Run
from taskmine.store.tables.studies import Rater, Study
from taskmine.studies import exports, importing, opening, raters, results, service
from taskmine.studies.examples import examples
from taskmine.studies.requests import Design, Invitations, NewStudy, StudyChanges, TaskName
from taskmine.studies.schemas import BlindSession, ResultsReply, SharedLink, StudyRatingReply, StudyReply
from taskmine.web.downloads import download
from taskmine.web.jobs import accepted
from taskmine.web.paging import Paged
from taskmine.web.routing import Db, api_router, public_address
from taskmine.web.schemas import JobReply, Page

router = api_router("studies")

Simulated = Annotated[bool, Query(description="Use the demo's simulated ratings in place of the real ones.")]


@router.get("/studies", response_model=Page[StudyReply])
def list_studies(db: Db, paging: Paged, dataset_id: int | None = None) -> object:
    return service.list_studies(db, None if dataset_id is None else fetch(db, Dataset, dataset_id).id, paging)


@router.post("/studies", status_code=202, response_model=JobReply)
def start_study(response: Response, db: Db, body: NewStudy) -> object:
    """Mine any ranking that the run lacks, and choose the patterns. The job's result holds the study's id."""
    return accepted(response, opening.start_study(db, fetch(db, Run, body.run_id), body))


@router.get("/runs/{run_id}/study-effort")
def get_study_effort(db: Db, run_id: int, design: Annotated[Design, Query()]) -> opening.Effort:
    return opening.expected_effort(db, fetch(db, Run, run_id), design)


@router.get("/studies/{study_id}", response_model=StudyReply)
def get_study(db: Db, study_id: int) -> object:
    return fetch(db, Study, study_id)


@router.patch("/studies/{study_id}", response_model=StudyReply)
def change_study(db: Db, study_id: int, body: StudyChanges) -> object:
    """Edit the title or the instructions, or close or reopen the study."""
    study = fetch(db, Study, study_id)
    service.change_study(db, study, body)
    return study


@router.delete("/studies/{study_id}", status_code=204)
def delete_study(db: Db, study_id: int) -> None:
    service.delete_study(db, fetch(db, Study, study_id))


@router.get("/studies/{study_id}/raters", response_model=Page[raters.RaterProgress])
def list_raters(db: Db, study_id: int, paging: Paged) -> object:
    return raters.progress(db, fetch(db, Study, study_id), paging)


@router.post("/studies/{study_id}/raters", status_code=201)
def invite_raters(request: Request, db: Db, study_id: int, body: Invitations) -> list[raters.Invitation]:
    """Make personal links. Each is shown this once."""
    return raters.invite(db, fetch(db, Study, study_id), body.names, public_address(request))


@router.post("/studies/{study_id}/raters/{rater_id}/link")
def renew_rater_link(request: Request, db: Db, study_id: int, rater_id: int) -> raters.Invitation:
    rater = raters.fetch_rater(db, fetch(db, Study, study_id), rater_id)
    return raters.renew_link(db, rater, public_address(request))


@router.delete("/studies/{study_id}/raters/{rater_id}", status_code=204)
def remove_rater(db: Db, study_id: int, rater_id: int) -> None:
    """Their ratings go too."""
    raters.remove(db, Rater.id == raters.fetch_rater(db, fetch(db, Study, study_id), rater_id).id)
    db.commit()


@router.post("/studies/{study_id}/shared-link")
def share_study(request: Request, db: Db, study_id: int) -> SharedLink:
    """Make a link by which each visitor becomes a rater of their own. It replaces the last one."""
    return SharedLink(link=raters.share(db, fetch(db, Study, study_id), public_address(request)))


@router.delete("/studies/{study_id}/shared-link", status_code=204)
def stop_sharing_study(db: Db, study_id: int) -> None:
    raters.stop_sharing(db, fetch(db, Study, study_id))


@router.get("/studies/{study_id}/results", response_model=ResultsReply)
def get_study_results(db: Db, study_id: int, simulated: Simulated = False) -> object:
    """Where there are too few ratings for a figure, `withheld` says so."""
    return results.results_of(db, fetch(db, Study, study_id), simulated=simulated)


@router.get("/studies/{study_id}/patterns", response_model=Page[results.PatternResult])
def list_study_patterns(db: Db, study_id: int, paging: Paged, simulated: Simulated = False) -> object:
    return paging.of_list(results.results_of(db, fetch(db, Study, study_id), simulated=simulated).patterns)


@router.get("/studies/{study_id}/patterns/{number}/sessions", response_model=Page[BlindSession])
def list_study_sessions(db: Db, study_id: int, number: int, paging: Paged) -> object:
    """The sessions that raters are shown."""
    study = fetch(db, Study, study_id)
    return examples(db, study, service.pattern_of(db, study, number), paging)


@router.put("/studies/{study_id}/patterns/{number}/name", status_code=204)
def name_study_pattern(db: Db, study_id: int, number: int, body: TaskName) -> None:
    study = fetch(db, Study, study_id)
    results.name_task(db, study, service.pattern_of(db, study, number), body.name)


@router.get("/studies/{study_id}/ratings", response_model=Page[StudyRatingReply])
def list_study_ratings(
    db: Db, study_id: int, paging: Paged, pattern: int | None = None, simulated: Simulated = False
) -> object:
    study = fetch(db, Study, study_id)
    number = None if pattern is None else service.pattern_of(db, study, pattern).number
    return paging.of_query(db, results.ratings_query(study, simulated=simulated, number=number))


@router.post("/studies/{study_id}/ratings")
def import_study_ratings(db: Db, study_id: int, file: UploadFile) -> importing.Imported:
    """Add ratings from a file with the columns rater, operations (or pattern) and rating: all, or none."""
    return importing.import_ratings(db, fetch(db, Study, study_id), file)


@router.get(
    "/studies/{study_id}/tables/{table}.csv",
    response_class=Response,
    responses={200: {"content": {"text/csv": {}}}},
)
def download_study_table(
    db: Db, study_id: int, table: exports.Table, simulated: Simulated = False
) -> Response:
    text = exports.table_csv(db, fetch(db, Study, study_id), table, simulated=simulated)
    return download(text, f"study-{study_id}-{'simulated-' * simulated}{table}.csv", "text/csv")
