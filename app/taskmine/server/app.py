"""The app factory."""

from asyncio import Semaphore
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from sqlalchemy import Engine

from taskmine.accounts import routes as accounts
from taskmine.datasets import routes as datasets
from taskmine.insights import routes as insights
from taskmine.rankings import routes as rankings
from taskmine.runs import routes as runs
from taskmine.server import errors
from taskmine.server.guards import Guards
from taskmine.settings import Settings
from taskmine.store.database import REQUESTS_AT_ONCE
from taskmine.studies import routes as studies
from taskmine.web import jobs
from taskmine.web.routing import API, Me, page_router, redirect
from taskmine.web.templating import STATIC, render

home = page_router(role="rater")
reference = page_router()


def create_app(engine: Engine, settings: Settings, *, host: str = "localhost") -> FastAPI:
    app = FastAPI(
        title="Taskmine",
        version=version("taskmine"),
        summary="Find the tasks that people perform in an application's logs.",
        docs_url=None,  # FastAPI's own pages load from a CDN.
        redoc_url=None,
        openapi_url=None,
        generate_unique_id_function=lambda route: route.name,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.engine, app.state.settings = engine, settings
    app.state.database_slots = Semaphore(REQUESTS_AT_ONCE)
    public_host = settings.public_url.host if settings.public_url else None
    app.add_middleware(Guards, hosts=frozenset({"localhost", host.lower(), public_host or "localhost"}))
    for kind in errors.HANDLED:
        app.add_exception_handler(kind, errors.reply_to)
    app.add_api_route("/healthz", health, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=STATIC))
    features = (accounts, datasets, runs, rankings, studies, insights)
    for router in (home, reference, jobs.pages, jobs.api, *(r for each in features for r in each.ROUTERS)):
        app.include_router(router)
    return app


async def health() -> dict[str, str]:
    return {"status": "ok"}


@home.get("/")
def start_page(request: Request, me: Me) -> Response:
    return redirect(request, "/datasets" if me.may_act_as("analyst") else "/rate")


@reference.get("/docs")
def api_reference(request: Request) -> Response:
    return render(request, "api_reference.html")


@reference.get("/openapi.json")
@reference.get(f"{API}/openapi.json")
def openapi_document(request: Request) -> Response:
    return JSONResponse(request.app.openapi())
