"""How long the program takes to get going."""

import os
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from unittest.mock import patch

from benchmarks.interfaces.work import TASKMINE, process
from benchmarks.timing import VISUAL_STUDIO
from taskmine.settings import Settings
from tests.fixtures.browser import Server, until

HEADER = ("What", "Seconds", "Against", "Seconds", "Ratio")
READING = ("--user", "developer_id", "--operation", "message", "--drop", "View.OnChange*")


def rows(folder: Path) -> Iterator[tuple[str, ...]]:
    bare = _quickest(20, sys.executable, "-c", "pass")
    ours = _quickest(20, TASKMINE, "--help")
    yield (
        "`taskmine --help`",
        f"{ours:.3f}",
        "a bare interpreter",
        f"{bare:.3f}",
        f"{ours / bare:.1f}× as long",
    )

    works = {"peer": partial(process, sys.executable, Path(__file__).with_name("peer.py"), *VISUAL_STUDIO)}
    for options in ((), ("--method", "cohesion", "--min-support", "10%")):
        name = " ".join(["taskmine mine", *options])
        works[name] = partial(process, TASKMINE, "mine", *VISUAL_STUDIO, *READING, *options)
    # Each runs once in a round, so that a slow spell of the machine meets them all.
    rounds = [{name: work().seconds for name, work in works.items()} for _ in range(5)]
    seconds = {name: min(each[name] for each in rounds) for name in works}
    peer = seconds.pop("peer")
    for name, ours in seconds.items():
        yield f"`{name}`", f"{ours:.2f}", "pandas and mlxtend", f"{peer:.2f}", f"{peer / ours:.1f}× as fast"

    with patch.dict(os.environ, NUMBA_CACHE_DIR=str(folder / "kernels")):
        for start in ("first", "later"):
            yield f"`taskmine demo`, {start} start", f"{_until_the_demo_lists_tasks(folder):.1f}", "", "", ""


def _quickest(runs: int, *command: object) -> float:
    return min(process(*command).seconds for _ in range(runs))


def _until_the_demo_lists_tasks(folder: Path) -> float:
    start = time.perf_counter()
    with Server(Settings(home=folder / "demo"), "demo") as server:
        until(lambda: "tasks explain" in server.owner.get("/runs/1").text)
        return time.perf_counter() - start
