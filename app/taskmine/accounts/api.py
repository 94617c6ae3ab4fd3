"""REST for people and tokens."""

from fastapi import Request

from taskmine.accounts import people
from taskmine.accounts.schemas import Invitation, IssuedToken, NewPerson, NewToken, PersonReply, TokenReply
from taskmine.store.database import fetch
from taskmine.store.tables.accounts import Person
from taskmine.web.paging import Paged
from taskmine.web.routing import Db, Me, api_router, public_address
from taskmine.web.schemas import Page

for_anybody = api_router("people", role="rater")
for_analysts = api_router("people")
for_the_owner = api_router("people", role="owner")


@for_anybody.get("/me", response_model=PersonReply)
def who_am_i(me: Me) -> object:
    return me


@for_analysts.get("/people", response_model=Page[PersonReply])
def list_people(db: Db, paging: Paged) -> object:
    return people.list_people(db, paging)


@for_the_owner.post("/people", status_code=201, response_model=Invitation)
def invite_person(request: Request, db: Db, new: NewPerson) -> object:
    """For the owner. A rater reaches nothing until they also open a study's shared link."""
    person, path = people.invite(db, new.name, new.role)
    return {"person": person, "link": public_address(request) + path}


@for_the_owner.post("/people/{person_id}/link", response_model=Invitation)
def replace_link(request: Request, db: Db, person_id: int) -> object:
    """For the owner. Earlier links stop working, and a revoked person is let back in."""
    person = fetch(db, Person, person_id)
    return {"person": person, "link": public_address(request) + people.new_link(db, person)}


@for_the_owner.delete("/people/{person_id}", status_code=204)
def revoke_person(db: Db, person_id: int) -> None:
    """For the owner. Ends a person's links, sign-ins and tokens. Their ratings stay."""
    people.revoke(db, fetch(db, Person, person_id))


@for_analysts.get("/tokens", response_model=Page[TokenReply])
def list_tokens(db: Db, me: Me, paging: Paged) -> object:
    """Your tokens, or for the owner, everybody's."""
    return people.list_tokens(db, me, paging)


@for_analysts.post("/tokens", status_code=201, response_model=IssuedToken)
def create_token(db: Db, me: Me, new: NewToken) -> object:
    token, secret = people.create_token(db, me, new.label, new.person_id)
    return {**dict(TokenReply.model_validate(token)), "secret": secret}


@for_analysts.delete("/tokens/{token_id}", status_code=204)
def revoke_token(db: Db, me: Me, token_id: int) -> None:
    people.revoke_token(db, me, token_id)
