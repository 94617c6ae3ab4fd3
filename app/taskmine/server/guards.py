"""What every request passes before any route sees it, or its body is read."""

import re
from contextlib import suppress
from ipaddress import ip_address

from fastapi import Request
from sqlalchemy.exc import SQLAlchemyError
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from taskmine.accounts import service as accounts
from taskmine.accounts.signin import cookie_name
from taskmine.errors import ForbiddenError, LimitError, NotSignedInError, TaskmineError
from taskmine.server.errors import reply_to
from taskmine.store.database import open_session
from taskmine.store.tables.accounts import Person

# Everything else needs a person, so a new route cannot be left open by mistake.
HEALTH, STATIC = "/healthz", "/static/"
OPEN = ("/signin/", "/join/")

LARGEST_BODY = 10_000_000  # Routes that take logs raise it for themselves.
LARGEST_GUEST_BODY = 250_000  # From raters, and visitors who have not signed in.

_HOST = re.compile(r"(?P<name>[\w.-]+|\[[0-9a-f:.]+\])(:(?P<port>\d{1,5}))?", re.ASCII)

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class Guards:
    def __init__(self, app: ASGIApp, hosts: frozenset[str]) -> None:
        self.app = RequestBodyLimitMiddleware(app, LARGEST_BODY)
        self.hosts = hosts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        request, send = Request(scope, receive), _adding_headers(scope["path"], send)
        try:
            if scope["path"] != HEALTH and not scope["path"].startswith(STATIC):
                receive = await self._admit(request)
        except (TaskmineError, SQLAlchemyError, ClientDisconnect) as error:
            return await reply_to(request, error)(scope, receive, send)
        return await self.app(scope, receive, _rewording_too_large(request, send))

    async def _admit(self, request: Request) -> Receive:
        self._check_host(request.headers.get("host", ""))
        _refuse_cross_site_writes(request)
        person = request.state.person = await run_in_threadpool(_identify, request)
        if person is None and not request.scope["path"].startswith(OPEN):
            raise NotSignedInError("Sign in with a link, or send a token as `Authorization: Bearer`.")
        return request.receive if person and person.may_act_as("analyst") else await _read_ahead(request)

    def _check_host(self, host: str) -> None:
        """Refuse unknown names, which is how DNS rebinding arrives. A bare address cannot be rebound."""
        parts = _HOST.fullmatch(host.lower())
        if parts and int(parts["port"] or 0) < 2**16:
            with suppress(ValueError):
                if parts["name"] in self.hosts or ip_address(parts["name"].strip("[]")):
                    return
        raise TaskmineError(f"This server does not answer to {host[:100]!r}. Set TASKMINE_PUBLIC_URL.")


async def _read_ahead(request: Request) -> Receive:
    """Take a guest's whole body now, so that a slow or endless one ties up nothing."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > LARGEST_GUEST_BODY:
            raise LimitError(f"The request is past the limit of {LARGEST_GUEST_BODY:,} bytes.")
    unread: list[Message] = [{"type": "http.request", "body": bytes(body)}]

    async def receive() -> Message:
        return unread.pop() if unread else await request.receive()

    return receive


def _adding_headers(path: str, send: Send) -> Send:
    async def send_with_headers(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            for name, value in HEADERS.items():
                headers.setdefault(name, value)
            lasts = path.startswith(STATIC) and message["status"] < 400
            headers.setdefault("Cache-Control", "max-age=31536000" if lasts else "no-store")
        await send(message)

    return send_with_headers


def _rewording_too_large(request: Request, send: Send) -> Send:
    """Starlette's body limit answers in plain text, past the app's error handlers."""
    replaced = False

    async def reworded(message: Message) -> None:
        nonlocal replaced
        if message.get("status") == 413 and "text/plain" in MutableHeaders(scope=message)["content-type"]:
            replaced = True
            await reply_to(request, HTTPException(413))(request.scope, request.receive, send)
        elif not replaced:
            await send(message)

    return reworded


def _refuse_cross_site_writes(request: Request) -> None:
    if request.method in ("GET", "HEAD", "OPTIONS"):
        return
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    public = str(request.app.state.settings.public_url or "").rstrip("/")
    own_origins = (None, public, *(f"{scheme}://{request.headers['host']}" for scheme in ("http", "https")))
    if site not in (None, "same-origin", "none") or (site is None and origin not in own_origins):
        raise ForbiddenError("This request came from another site.")


def _identify(request: Request) -> Person | None:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    with open_session(request.app.state.engine) as db:
        return accounts.identify(
            db,
            request.app.state.settings,
            token=token.strip() if scheme.lower() == "bearer" else None,
            cookie=request.cookies.get(cookie_name(request)),
        )
