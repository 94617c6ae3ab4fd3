"""Importing in REST."""

from datetime import UTC, datetime
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from taskmine.datasets.uploads import LONGEST_NAME
from taskmine.errors import InputError
from taskmine.reading import ReadingOptions
from taskmine.reading.preview import Preview
from taskmine.reading.report import RowCounts
from taskmine.web.schemas import Body, Reply

PREVIEWED_SESSIONS = 12
PREVIEWED_EVENTS = 200

Name = Annotated[str, Field(max_length=LONGEST_NAME, description="By default, the files' names.")]
Moment = Annotated[datetime, AfterValidator(lambda time: time if time.tzinfo else time.replace(tzinfo=UTC))]


class UploadReply(Reply):
    id: str
    names: list[str]


class NewImport(Body):
    name: Name = ""
    options: ReadingOptions = ReadingOptions()


class NewSession(Body):
    id: str | int | None = Field(None, description="By default, its position, from 1.")
    user: str | int | None = None
    operations: list[str]
    times: list[Moment] | None = Field(None, description="One for each operation. UTC if no zone is named.")
    attributes: dict[str, str | bool | int | float | None] = Field({}, max_length=40)

    @model_validator(mode="after")
    def _has_a_time_for_each_operation(self) -> Self:
        if self.times is not None and len(self.times) != len(self.operations):
            raise InputError("A session's `times` must be as long as its `operations`.")
        return self


class NewSessions(Body):
    name: Name = "Posted sessions"
    sessions: list[Annotated[list[str] | NewSession, Field(union_mode="left_to_right")]] = Field(
        min_length=1, description="Each is a list of operation names, or an object that says more."
    )


class PreviewedSession(Reply):
    id: str
    events: int
    operations: list[str] = Field(description=f"The first {PREVIEWED_EVENTS}.")


class PreviewReply(Reply):
    format: str | None
    columns: dict[str, list[str]] = Field(description="A few values of each.")
    roles: dict[str, str] = Field(description="The column that serves as operation, session, user and time.")
    is_whole: bool = Field(description="Whether the rows looked at are all there is.")
    rows: RowCounts | None
    sessions: list[PreviewedSession]
    problem: str | None = Field(description="Why the files cannot be read with these options.")
    option: str | None = Field(description="The option that would mend the problem.")

    @classmethod
    def of(cls, found: Preview) -> Self:
        log = found.reading.log if found.reading else None
        sessions = [
            PreviewedSession(id=session_id, events=len(names), operations=names[:PREVIEWED_EVENTS])
            for session_id, names in (
                zip(log.session_ids[:PREVIEWED_SESSIONS], log, strict=False) if log else ()
            )
        ]
        return cls(
            format=found.format,
            columns=found.examples,
            roles=found.roles,
            is_whole=found.is_whole,
            rows=found.reading.rows if found.reading else None,
            sessions=sessions,
            problem=found.problem,
            option=found.option or None,
        )


class RejectionReply(Reply):
    file: str
    line: int
    reason: str
    text: str
