"""Long work, through Python, the command line and REST."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from random import Random
from tempfile import TemporaryFile
from typing import Any

import psutil

import taskmine
from benchmarks.timing import best_seconds
from taskmine.mining import METHODS
from tests.fixtures.browser import Server

TASKMINE = str(Path(sys.executable).with_name("taskmine"))


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float | None = None
    remark: str = ""


def process(*command: object) -> Cost:
    """A whole process, from start to exit."""
    with TemporaryFile("w+") as messages:
        start = time.perf_counter()
        child = subprocess.Popen([*map(str, command)], stdout=subprocess.DEVNULL, stderr=messages)
        with ThreadPoolExecutor(1) as pool:
            peak = pool.submit(_peak_bytes, child.pid)
            status, seconds = child.wait(), time.perf_counter() - start
        messages.seek(0)
        remark = "refused" if status else "budget" if "--budget" in messages.read() else ""
    return Cost(seconds, peak.result() / 1e6, remark)


def _peak_bytes(pid: int) -> int:
    """Sampled, since the peak that the system reports for a child starts from its parent's."""
    peak = 0
    with suppress(psutil.Error):
        child = psutil.Process(pid)
        while True:
            time.sleep(0.02)
            peak = max(peak, child.memory_info().rss)
    return peak


def through_python(path: Path) -> Iterator[tuple[str, Cost]]:
    def timed(work: Callable[[], Any]) -> tuple[float, Any]:
        outcome = {}
        return best_seconds(lambda: outcome.update(last=work()), repeats=3, patience=12), outcome["last"]

    seconds, log = timed(partial(taskmine.read, path))
    yield "read", Cost(seconds)
    for method in METHODS:
        # A copy of a log has no index yet, so building it is timed too.
        seconds, result = timed(lambda method=method: taskmine.mine(replace(log), method=method))
        yield method, Cost(seconds, remark="" if result.complete else "budget")


def through_commands(path: Path, folder: Path) -> Iterator[tuple[str, Cost]]:
    yield "read", process(TASKMINE, "sessions", path)
    for method in METHODS:
        yield method, process(TASKMINE, "mine", path, "--method", method, "--json")
    yield "compare", process(TASKMINE, "compare", path, "--by", "plan")
    yield "export", process(TASKMINE, "export", path, "-o", folder / "events.parquet")
    yield "report", process(TASKMINE, "report", path, "-o", folder / "report.html")


def through_rest(path: Path, server: Server) -> Iterator[tuple[str, Cost]]:
    """The pages' forms start the same jobs."""

    def job(address: str, method: str = "POST", **request: object) -> Cost:
        start = time.perf_counter()
        reply = server.owner.request(method, f"/api/v1{address}", **request)
        ended = reply.json()
        while reply.status_code == 202 and not ended["finished_at"]:
            time.sleep(0.02)
            ended = server.get(f"/jobs/{ended['id']}")
        return Cost(time.perf_counter() - start, remark="refused" if ended.get("error") else "")

    with path.open("rb") as content:
        yield "read", job("/datasets", files={"files": content})
    yield "tasks and cohesion", job("/runs", json={"dataset_id": 1})
    for method in METHODS:
        if method not in ("tasks", "cohesion"):
            yield method, job("/runs/1/rankings", json={"options": {"method": method}})
    yield "compare", job("/runs/1/comparisons", json={"a": {"attribute": "plan", "values": ["free"]}})
    for feature in ("thresholds", "trends", "flow", "groups"):
        yield feature, job(f"/runs/1/{feature}", "GET")
    yield "study", job("/studies", json={"run_id": 1})
    yield (
        "import ratings",
        job("/studies/1/ratings", files={"file": ("ratings.csv", _made_up_ratings(server))}),
    )
    commonest = [each["name"] for each in server.get("/runs/1/operations")["items"]]
    if len(tasks := server.get("/runs/1/patterns")["items"]) > 2:
        yield "merge", job(f"/patterns/{tasks[2]['id']}", "PATCH", json={"merged_into": tasks[1]["id"]})
    yield "type in a set", job("/runs/1/patterns", json={"operations": commonest[:3]})
    yield "clean", job("/runs", json={"dataset_id": 1, "recipe": {"drop": commonest[:1]}})


def _made_up_ratings(server: Server) -> bytes:
    """Ten raters, so that the pages of results have every figure to work out."""
    patterns, random = server.owner.get("/api/v1/studies/1").json().get("patterns", 0), Random(0)
    rows = (
        f"R{rater},{number + 1},{random.randint(1, 5)}\n" for rater in range(10) for number in range(patterns)
    )
    return ("rater,pattern,rating\n" + "".join(rows)).encode()
