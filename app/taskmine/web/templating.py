"""Rendering pages."""

import re
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any
from urllib.parse import quote_plus, urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from taskmine.mining.methods import METHODS
from taskmine.settings import RESOURCES
from taskmine.web.formatting import FILTERS
from taskmine.web.wording import for_a_page, remedy_for

STATIC = RESOURCES / "static"

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_quoted = lru_cache(1_000)(quote_plus)


def render(request: Request, template: str, *, status: int = 200, **context: Any) -> HTMLResponse:
    person = getattr(request.state, "person", None)
    return HTMLResponse(render_text(template, request=request, me=person, **context), status)


def render_text(template: str, **context: Any) -> str:
    html = environment.get_template(template).render(context)
    # HTML has no way to carry control characters, so their Unicode pictures stand in.
    return _CONTROL_CHARACTERS.sub(lambda found: chr(0x2400 + ord(found[0])), html)


def link(path: str, *queries: Mapping[str, Any], **query: Any) -> str:
    """An address with a query. Later values win, and None or "" leaves a key out."""
    merged = {key: value for each in (*queries, query) for key, value in each.items()}
    text = urlencode(
        {key: value for key, value in merged.items() if value not in (None, "")},
        doseq=True,
        quote_via=_quoted,
    )
    return f"{path}?{text}" if text else path


def here(request: Request, **changes: Any) -> str:
    """This page's address, with some of its query changed."""
    query = {
        key: [value for value in request.query_params.getlist(key) if value] for key in request.query_params
    }
    return link(request.url.path, query, **changes)


@cache
def static(name: str) -> str:
    """A static file's address, which changes with the file so that browsers can keep it."""
    return f"/static/{name}?v={int((STATIC / name).stat().st_mtime)}"


@cache
def stylesheets() -> list[str]:
    """Every stylesheet, the base first."""
    names = sorted(
        (path.name for path in (STATIC / "css").glob("*.css")), key=lambda name: (name != "base.css", name)
    )
    return [static(f"css/{name}") for name in names]


@lru_cache(10_000)
def chip(name: str, role: str = "member", count: int = 1) -> Markup:
    """An operation's chip. A page has up to a thousand, and most of them are alike."""
    macros: Any = environment.get_template("macros/chip.html").module
    return Markup(macros.chip(name, role, count))


environment = Environment(
    loader=FileSystemLoader(RESOURCES / "templates"),
    autoescape=True,
    auto_reload=False,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
environment.filters.update(FILTERS, chip=chip, for_a_page=for_a_page, remedy_for=remedy_for)
environment.globals.update(METHODS=METHODS, here=here, link=link, static=static, stylesheets=stylesheets)
