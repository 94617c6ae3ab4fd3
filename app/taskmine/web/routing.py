"""Routers that name who may use them, and the things that routes ask for."""

from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData

from taskmine.errors import ForbiddenError, NotSignedInError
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
        route_class=_only_for(role), default_response_class=HTMLResponse, include_in_schema=False
    )


def api_router(tag: str, *, role: str = "analyst") -> APIRouter:
    bearer = Depends(HTTPBearer(auto_error=False))  # Only for OpenAPI: the guard has already checked it.
    return APIRouter(
        route_class=_only_for(role), prefix=API, tags=[tag], dependencies=[bearer], responses=_ERRORS
    )


def _only_for(role: str) -> type[APIRoute]:
    """Routes that check the role first. A dependency would run only after the whole body was read."""

    class GuardedRoute(APIRoute):
        def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
            handle = super().get_route_handler()

            async def check_and_handle(request: Request) -> Response:
                person: Person | None = request.state.person
                if person is None:
                    raise NotSignedInError("Sign in first.")
                if not person.may_act_as(role):
                    who = "the owner" if role == "owner" else f"{role}s"
                    raise ForbiddenError(f"This is for {who}, and you are signed in as {person.role}.")
                return await handle(request)

            return check_and_handle

    return GuardedRoute


def redirect(request: Request, url: str) -> Response:
    """Go to a page after a form, whether htmx or the browser sent it."""
    if "HX-Request" in request.headers:
        return Response(status_code=204, headers={"HX-Redirect": url})
    return RedirectResponse(url, status_code=303)


def public_address(request: Request) -> str:
    """The start of links that are handed to other people."""
    return str(request.app.state.settings.public_url or request.base_url).rstrip("/")


async def _database(request: Request) -> AsyncIterator[Session]:
    async with request.app.state.database_slots:
        db = open_session(request.app.state.engine)
        try:
            yield db
        finally:
            # The reply has gone by now. Failing here would drop the connection under the client's next call.
            with suppress(DBAPIError):
                await run_in_threadpool(db.close)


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
