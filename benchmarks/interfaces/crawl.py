"""Finding every page and read call of a running server, and timing each."""

import html
import re
import statistics
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import parse_qsl, urljoin, urlsplit

from tests.fixtures.browser import Server

REPEATS = 20
PATIENCE_SECONDS = 3
LINK = re.compile(r'(?:href|hx-get)="([/?][^"#]*)')


@dataclass(frozen=True)
class Visit:
    kind: str  # The address with its ids and values taken out.
    url: str
    status: int
    first: float
    p95: float
    size: int
    is_download: bool


def p95_seconds(server: Server, url: str, repeats: int = REPEATS) -> float:
    times: list[float] = []
    while len(times) < 2 or (len(times) < repeats and sum(times) < PATIENCE_SECONDS):
        times.append(server.owner.get(url).elapsed.total_seconds())
    return statistics.quantiles(times, n=20, method="inclusive")[-1]


def crawl(server: Server) -> Iterator[Visit]:
    """Follow one link of each kind from the start page, then call whatever else OpenAPI lists."""
    waiting, seen = deque(["/datasets", *_read_calls(server)]), set()
    while waiting:
        url = waiting.popleft()
        if (kind := _kind(url)) in seen or url.startswith(("/static/", "/signin/", "/join/")):
            continue
        seen.add(kind)
        reply = server.owner.get(url)
        first = reply.elapsed.total_seconds()
        if reply.status_code == 202 or "<progress value" in reply.text:  # It started a job; read the result.
            server.wait_for_jobs()
            reply = server.owner.get(url)
            first = max(first, reply.elapsed.total_seconds())
        is_download = "content-disposition" in reply.headers
        p95 = first if is_download else p95_seconds(server, url)
        yield Visit(kind, url, reply.status_code, first, p95, len(reply.content), is_download)
        if "html" in reply.headers.get("content-type", ""):
            waiting += [urljoin(url, html.unescape(found)) for found in LINK.findall(reply.text)]


def _read_calls(server: Server) -> list[str]:
    paths = server.owner.get("/openapi.json").json()["paths"]
    plain = [
        path
        for path, methods in paths.items()
        if "get" in methods
        and not any(
            each["required"] and each["in"] == "query" for each in methods["get"].get("parameters", [])
        )
    ]
    return [re.sub(r"\{\w+\}", "1", path.replace("{index}", "0")) for path in plain]


def _kind(url: str) -> str:
    parts = urlsplit(url)
    keys = sorted({f"{key}={value}" if key == "method" else key for key, value in parse_qsl(parts.query)})
    return re.sub(r"/\d+", "/N", parts.path) + ("?" + "&".join(keys) if keys else "")
