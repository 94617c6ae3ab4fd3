"""Finding every page and read call of a running server, and timing each."""

import html
import re
import statistics
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlencode, urljoin, urlsplit

from taskmine.mining import METHODS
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
    """Follow one link of each kind from the start page, call whatever else OpenAPI lists, then go far in."""
    waiting, seen = deque(["/datasets", *_read_calls(server)]), set()
    while waiting:
        url = waiting.popleft()
        if (kind := _kind(url)) in seen or url.startswith(("/static/", "/signin/", "/join/")):
            continue
        seen.add(kind)
        visit, links = _visit(server, url, kind)
        yield visit
        waiting += links
    for url, remark in _far_in(server):
        for twin in (url, f"/api/v1{url}".replace("?", "/sessions?" if "/patterns/" in url else "?")):
            yield _visit(server, twin, f"{_kind(twin)} ({remark})")[0]


def _visit(server: Server, url: str, kind: str) -> tuple[Visit, list[str]]:
    reply = server.owner.get(url)
    first = reply.elapsed.total_seconds()
    if reply.status_code == 202 or "<progress value" in reply.text:  # It started a job; read the result.
        server.wait_for_jobs()
        reply = server.owner.get(url)
        first = max(first, reply.elapsed.total_seconds())
    is_download = "content-disposition" in reply.headers
    p95 = first if is_download else p95_seconds(server, url)
    found = LINK.findall(reply.text) if "html" in reply.headers.get("content-type", "") else []
    links = [urljoin(url, html.unescape(each)) for each in found]
    return Visit(kind, url, reply.status_code, first, p95, len(reply.content), is_download), links


def _far_in(server: Server) -> Iterator[tuple[str, str]]:
    """Pages that one link of each kind does not reach, with the first and last page of each list."""

    def both_ends(path: str, total: int, remark: str, **query: object) -> Iterator[tuple[str, str]]:
        for offset, end in ((0, "first"), (max(total - 20, 0), "last")):
            yield f"{path}?{urlencode(query | {'offset': offset})}", f"{remark}, {end} page"

    patterns = {
        f"commonest of {method}": pattern
        for method in METHODS
        for pattern in server.get("/runs/1/patterns", method=method, sort="support", limit=1)["items"]
    }
    patterns |= {
        f"merged task {each['rank']}": each
        for each in server.get("/runs/1/patterns")["items"]
        if each["merged"]
    }
    operations = server.get("/datasets/1/operations")["items"]
    typed = {"operations": [each["name"] for each in operations[:2]]}
    patterns["typed in"] = server.owner.post("/api/v1/runs/1/patterns", json=typed).json()
    for remark, pattern in patterns.items():
        yield from both_ends(f"/patterns/{pattern['id']}", pattern["sessions"] or pattern["support"], remark)
    commonest = operations[0]
    yield from both_ends(
        "/datasets/1/sessions", commonest["sessions"], "commonest", operation=commonest["name"]
    )
    fullest = max(server.get("/datasets/1")["overview"]["lengths"], key=lambda each: each["count"])
    lengths = {"min_events": fullest["low"], "max_events": fullest["high"]}
    yield from both_ends("/datasets/1/sessions", fullest["count"], "commonest", **lengths)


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
