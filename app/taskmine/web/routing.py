"""Routers that name who may use them, and the things that routes ask for."""

from collections.abc import Iterator
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.security import HTTPBearer
from sqlalchemy.orm import Session
from starlette.datastructures import FormData

from taskmine.errors import ForbiddenError
from taskmine.settings import Settings
from taskmine.store.database import open_session
from taskmine.store.tables.accounts import Person
from taskmine.web.schemas import ErrorReply

API = "/api/v1"

_ERRORS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": ErrorReply, "description": "The request was refused. The message says why."},
    503: {"model": ErrorReply, "description": "The database is out of reach, or the disk is full."},
}


def page_router(*, role: str = "analyst") -> APIRouter:
    return APIRouter(
        dependencies=[requires(role)], default_response_class=HTMLResponse, include_in_schema=False
    )


def api_router(tag: str, *, role: str = "analyst") -> APIRouter:
    bearer = Depends(HTTPBearer(auto_error=False))  # Only for OpenAPI: the guard has already checked it.
    return APIRouter(prefix=API, tags=[tag], dependencies=[bearer, requires(role)], responses=_ERRORS)


def requires(role: str) -> Any:
    async def check(person: Me) -> None:
        if not person.may_act_as(role):
            raise ForbiddenError(f"This is for {role}s, and you are signed in as {person.role}.")

    return Depends(check)


def redirect(request: Request, url: str) -> Response:
    """Go to a page after a form, whether htmx or the browser sent it."""
    if "HX-Request" in request.headers:
        return Response(status_code=204, headers={"HX-Redirect": url})
    return RedirectResponse(url, status_code=303)


def public_address(request: Request) -> str:
    """The start of links that are handed to other people."""
    return str(request.app.state.settings.public_url or request.base_url).rstrip("/")


def _database(request: Request) -> Iterator[Session]:
    with open_session(request.app.state.engine) as db:
        yield db


async def _person(request: Request) -> Person:
    person: Person = request.state.person
    return person


async def _settings(request: Request) -> Settings:
    settings: Settings = request.app.state.settings
    return settings


async def _form(request: Request) -> FormData:
    return await request.form()


Db = Annotated[Session, Depends(_database)]
Me = Annotated[Person, Depends(_person)]
AppSettings = Annotated[Settings, Depends(_settings)]
WholeForm = Annotated[FormData, Depends(_form)]
