"""Swapping a link for a cookie."""

import re

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
from sqlalchemy.orm import Session

from taskmine.accounts import service
from taskmine.store.tables.accounts import Person
from taskmine.web.routing import Db, page_router, public_address, redirect
from taskmine.web.templating import render

open_pages = APIRouter(include_in_schema=False)
pages = page_router(role="rater")


def cookie_name(request: Request) -> str:
    # Browsers share cookies between ports, so two servers on one machine would sign each other out.
    return f"taskmine-{request.url.port}" if request.url.port else "taskmine"


def signed_in(request: Request, db: Session, person: Person, url: str) -> Response:
    """Commit, and send the browser to `url` as this person."""
    cookie = service.issue(db, person, "cookie")
    db.commit()
    response = RedirectResponse(url, status_code=303)
    response.set_cookie(
        cookie_name(request),
        cookie,
        max_age=int(service.LIFETIMES["cookie"].total_seconds()),
        httponly=True,
        samesite="lax",  # Strict would drop it on a link opened from an email.
        secure=public_address(request).startswith("https:"),
    )
    return response


@open_pages.get("/signin/{secret}")
@open_pages.post("/signin/{secret}")
def sign_in(request: Request, db: Db, secret: str, then: str = "/") -> Response:
    link = service.find_link(db, secret)
    me: Person | None = request.state.person
    if request.method == "HEAD":  # A link checker must not spend the link.
        return Response()
    # An owner who tries out somebody's link would need the server's terminal to get back in.
    at_stake = me and me.may_act_as("analyst") and me.id != link.person_id
    if request.method == "GET" and at_stake and "authorization" not in request.headers:
        return render(request, "accounts/switch.html", other=link.person)
    is_own_page = re.fullmatch(r"(/[\w-]+)+", then, re.ASCII)
    return signed_in(request, db, service.redeem(db, link), then if is_own_page else "/")


@pages.post("/signout")
def sign_out(request: Request, db: Db) -> Response:
    service.sign_out(db, request.cookies.get(cookie_name(request), ""))
    response = redirect(request, "/")
    response.delete_cookie(cookie_name(request))
    return response
