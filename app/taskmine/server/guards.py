"""What every request passes before any route sees it, or its body is read."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from fastapi import Request
from sqlalchemy.exc import SQLAlchemyError
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from taskmine.accounts import service as accounts
from taskmine.accounts.signin import cookie_name
from taskmine.errors import ForbiddenError, NotSignedInError, TaskmineError
from taskmine.server.errors import reply_to
from taskmine.store.database import open_session
from taskmine.store.tables.accounts import Person

# Everything else needs a person, so a new route cannot be left open by mistake.
UNCHECKED = ("/healthz", "/static/")
OPEN = ("/signin/", "/join/")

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
        self.app = app
        self.hosts = hosts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        path = scope["path"]

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
                headers.setdefault(
                    "Cache-Control", "max-age=31536000" if path.startswith("/static/") else "no-store"
                )
            await send(message)

        request = Request(scope)
        try:
            if not path.startswith(UNCHECKED):
                self._check_host(request)
                _refuse_cross_site_writes(request)
                request.state.person = await run_in_threadpool(_identify, request)
                if request.state.person is None and not path.startswith(OPEN):
                    raise NotSignedInError("Sign in with a link, or send a token as `Authorization: Bearer`.")
        except (TaskmineError, SQLAlchemyError) as error:
            return await reply_to(request, error)(scope, receive, send_with_headers)
        return await self.app(scope, receive, send_with_headers)

    def _check_host(self, request: Request) -> None:
        """Refuse unknown names, which is how DNS rebinding arrives. A bare address cannot be rebound."""
        host = request.headers.get("host", "")
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if name not in self.hosts:
                ip_address(name)
        except ValueError:
            raise TaskmineError(
                f"This server does not answer to {host!r}. Set TASKMINE_PUBLIC_URL."
            ) from None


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
