"""What REST says of studies. The last three, and `Question`, are all that a rater is ever sent."""

from datetime import datetime

from pydantic import AliasPath, Field

from taskmine.studies.evaluation import Evaluation
from taskmine.web.schemas import Reply


class ComparedRanking(Reply):
    method: str
    listed: int = Field(description="How many patterns its stored list held. Ranks beyond it are null.")


class StudyReply(Reply):
    id: int
    dataset_id: int
    run_id: int | None = Field(description="Null once the run has been deleted.")
    title: str
    instructions: str
    rankings: list[ComparedRanking]
    k: int
    patterns: int
    controls: int
    sessions_to_see: int
    seed: int
    notes: list[str]
    has_shared_link: bool
    closed: bool
    created_at: datetime


class SharedLink(Reply):
    link: str = Field(description="Shown this once.")


class ResultsReply(Reply):
    simulated: bool
    evaluation: Evaluation


class StudyRatingReply(Reply):
    rater_id: int
    rater: str = Field(validation_alias=AliasPath("rater", "name"))
    source: str = Field(validation_alias=AliasPath("rater", "source"))
    pattern: int = Field(validation_alias="number")
    value: int
    description: str
    reason: str
    sessions_seen: int | None
    updated_at: datetime


class BlindStudy(Reply):
    id: int
    title: str
    instructions: str
    patterns: int
    sessions_to_see: int
    closed: bool


class AssignmentReply(Reply):
    study: BlindStudy
    rated: int
    skipped: int
    minutes_left: int
    resume_at: int | None = Field(description="The position to go on with. Null once all are rated.")


class BlindSession(Reply):
    number: int = Field(description="Its place in the sample for this pattern. It is no session's id.")
    length: int
    window: tuple[int, int] = Field(description="As a Python slice of the whole session.")
    offset: int = Field(description="Where in the session `operations` starts.")
    operations: list[str] = Field(description="The window and some context, up to 200 events.")
