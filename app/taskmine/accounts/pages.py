"""The pages of people and tokens. A new secret is in the answer to its form, and never in an address."""

from typing import Annotated, Any

from fastapi import Form, Request, Response
from sqlalchemy.orm import Session

from taskmine.accounts import people
from taskmine.accounts.schemas import NewPerson, NewToken
from taskmine.accounts.service import ANALYST_INVITATION
from taskmine.store.database import fetch
from taskmine.store.tables.accounts import Person
from taskmine.web.paging import Offset, Paging
from taskmine.web.routing import Db, Me, page_router, public_address, redirect
from taskmine.web.templating import render

for_analysts = page_router()
for_the_owner = page_router(role="owner")


@for_analysts.get("/people")
def people_page(request: Request, db: Db, offset: Offset = 0) -> Response:
    return _people(request, db, offset=offset)


@for_the_owner.post("/people")
def invite_button(request: Request, db: Db, new: Annotated[NewPerson, Form()]) -> Response:
    return _people(request, db, invited=people.invite(db, new.name, new.role))


@for_the_owner.post("/people/{person_id}/link")
def new_link_button(request: Request, db: Db, person_id: int) -> Response:
    person = fetch(db, Person, person_id)
    return _people(request, db, invited=(person, people.new_link(db, person)))


@for_the_owner.post("/people/{person_id}/revoke")
def revoke_button(request: Request, db: Db, person_id: int) -> Response:
    people.revoke(db, fetch(db, Person, person_id))
    return redirect(request, "/people")


@for_analysts.get("/tokens")
def tokens_page(request: Request, db: Db, me: Me, offset: Offset = 0) -> Response:
    return _tokens(request, db, me, offset=offset)


@for_analysts.post("/tokens")
def new_token_button(request: Request, db: Db, me: Me, new: Annotated[NewToken, Form()]) -> Response:
    return _tokens(request, db, me, issued=people.create_token(db, me, new.label, new.person_id))


@for_analysts.post("/tokens/{token_id}/revoke")
def revoke_token_button(request: Request, db: Db, me: Me, token_id: int) -> Response:
    people.revoke_token(db, me, token_id)
    return redirect(request, "/tokens")


def _people(request: Request, db: Session, *, offset: int = 0, invited: Any = None) -> Response:
    return render(
        request,
        "accounts/people.html",
        people=people.list_people(db, Paging(offset)),
        invited=invited,
        address=public_address(request),
        invitation_days=ANALYST_INVITATION.days,
    )


def _tokens(request: Request, db: Session, me: Person, *, offset: int = 0, issued: Any = None) -> Response:
    tokens = people.list_tokens(db, me, Paging(offset))
    return render(
        request, "accounts/tokens.html", tokens=tokens, issued=issued, address=public_address(request)
    )
