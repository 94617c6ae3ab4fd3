"""People and tokens in REST."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from taskmine.web.schemas import Body, Reply

Name = Annotated[str, Field(min_length=1, max_length=200)]


class NewPerson(Body):
    name: Name
    role: Literal["analyst", "rater"]


class NewToken(Body):
    label: Name = Field(description="What the token is for.")
    person_id: int | None = Field(None, description="Whom it acts as. Only the owner may name somebody else.")


class PersonReply(Reply):
    id: int
    name: str
    role: Literal["owner", "analyst", "rater"]
    created_at: datetime
    revoked_at: datetime | None


class Invitation(Reply):
    person: PersonReply
    link: str = Field(description="Signs that person in. It is shown only now.")


class TokenReply(Reply):
    id: int
    label: str
    person: PersonReply
    created_at: datetime


class IssuedToken(TokenReply):
    secret: str = Field(description="Send it as `Authorization: Bearer`. It is shown only now.")
