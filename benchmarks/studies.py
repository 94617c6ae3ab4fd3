"""What a study costs on a real server: `python -m benchmarks.studies [LOG...]`."""

import random
import statistics
import sys
import tempfile
from datetime import datetime
from pathlib import Path

from benchmarks.interfaces.logs import write
from benchmarks.timing import print_table
from tests.fixtures.app import settings_for
from tests.fixtures.browser import Server

LOGS = ("visual-studio", "100k-sessions", "1m-sessions")
RATERS = 50
HEADER = ("Log", "Patterns", "Run", "Opening", "Opening again", "Rating page", "Save", "Import", "Results")


def measure(name: str, folder: Path) -> list[object]:
    with Server(settings_for(folder / name), "serve", write(name, folder)) as server:
        server.wait_for_jobs()
        # The first study mines the baseline too. The second finds it in the run.
        for seed in (1, 2):
            server.owner.post("/api/v1/studies", json={"run_id": 1, "seed": seed}).raise_for_status()
            server.wait_for_jobs()
        again, opening, run, imported = server.get("/jobs")["items"]
        run["created_at"] = imported["finished_at"]
        size = server.get("/studies/1")["patterns"]

        def milliseconds(method: str, path: str, **request: object) -> float:
            return (
                1000
                * server.owner.request(method, path, **request).raise_for_status().elapsed.total_seconds()
            )

        questions = [f"/studies/1/rate/{position}" for position in range(1, size + 1)]
        pages = [milliseconds("GET", path) for path in questions]
        saves = [milliseconds("POST", path, data={"value": 4}) for path in questions]
        draw = random.Random(0)
        rows = [f"R{rater},{n},{draw.randint(1, 5)}" for rater in range(RATERS) for n in range(1, size + 1)]
        sheet = {"file": ("ratings.csv", "\n".join(["rater,pattern,rating", *rows]))}
        upload = milliseconds("POST", "/api/v1/studies/1/ratings", files=sheet)
        results = [milliseconds("GET", "/studies/1/results") for _ in range(9)]
    jobs = [f"{seconds_of(job):.1f} s" for job in (run, opening, again)]
    return [name, size, *jobs, spread(pages), spread(saves), f"{upload:.0f} ms", spread(results)]


def seconds_of(job: dict[str, str]) -> float:
    assert job["status"] == "done", job["error"]
    return (
        datetime.fromisoformat(job["finished_at"]) - datetime.fromisoformat(job["created_at"])
    ).total_seconds()


def spread(times: list[float]) -> str:
    return f"{statistics.median(times):.0f} ({max(times):.0f}) ms"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_table(HEADER, (measure(name, Path(scratch)) for name in sys.argv[1:] or LOGS))
