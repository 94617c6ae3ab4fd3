"""Fifty raters at once, on an idle server and during a 10-million-event import. Also pages and cancelling."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from benchmarks.server.raters import Panel
from benchmarks.server.team import DATABASES, Team, arguments, print_columns, running_team, write_log

PAGES = ("/datasets", "/runs/1", "/patterns/1", "/studies/1")


def compared(idle: list[float], busy: list[float]) -> str:
    before, during, slowest = np.percentile(idle, 95) * 1e3, np.percentile(busy, 95) * 1e3, max(busy) * 1e3
    return f"{before:.0f} → {during:.0f} ms ({during / before:.1f}×; slowest {slowest:.0f} ms)"


def page_seconds(team: Team, while_doing) -> list[float]:
    seconds = []
    with ThreadPoolExecutor(1) as pool:
        doing = pool.submit(while_doing)
        while not doing.done():
            seconds.append(
                team.server.owner.get(PAGES[len(seconds) % 4]).raise_for_status().elapsed.total_seconds()
            )
            time.sleep(0.03)
    doing.result()
    return seconds


def seconds_to_cancel(team: Team, file: Path) -> float:
    """From the request until the process that was at work is gone."""
    job = team.upload(file)
    while team.get(f"/jobs/{job['id']}")["fraction"] == 0:
        time.sleep(0.02)
    processes, start = psutil.Process(team.worker.pid).children(), time.perf_counter()
    assert team.post(f"/jobs/{job['id']}/cancel")["status"] == "cancelled"
    while all(process.is_running() for process in processes):
        time.sleep(0.005)
    return time.perf_counter() - start


def bear_load(
    database: str, file: Path, raters: int, idle_seconds: float, cancels: bool = False
) -> dict[str, object]:
    with running_team(database) as team:
        panel, figures = Panel(team, raters), {}

        def import_it(upload: str | None = None) -> None:
            job = team.post(f"/uploads/{upload}/import") if upload else team.upload(file)
            figures["Events imported"] = team.get(f"/datasets/{team.done(job)['dataset_id']}")["events"]

        def measure(label: str, pause: float, upload: str | None) -> None:
            with panel.rating(pause) as idle:
                time.sleep(idle_seconds)
            start = time.perf_counter()
            with panel.rating(pause) as busy:
                import_it(upload)
            figures[f"Rating p95, {label}"] = compared(idle, busy)
            figures[f"The import, {label}"] = f"{time.perf_counter() - start:.1f} s, {len(busy):,} ratings"

        with panel.rating(0):  # So that the idle figure holds no first visits.
            page_seconds(team, lambda: time.sleep(idle_seconds / 5))
        measure("a rating a second each", 1.0, None)
        measure("without a pause", 0.0, team.upload(file, "/uploads")["id"])
        idle_pages = page_seconds(team, lambda: time.sleep(idle_seconds / 2))
        figures["Page p95, no raters"] = compared(idle_pages, page_seconds(team, import_it))
        answered = sum(len(rater.possible) for rater in panel.raters)
        return figures | {
            "Ratings acknowledged": panel.acknowledged,
            "Errors and lock time-outs": panel.errors.total(),
            "Ratings lost": panel.count_lost(),
            "Rows missing or doubled": abs(team.get("/studies/1/ratings")["total"] - answered),
            "Cancelling an import": f"{seconds_to_cancel(team, file):.2f} s" if cancels else "–",
        }


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--sessions", type=int, default=250_000, help="Each has about 41 events.")
    given = parser.parse_args()
    with TemporaryDirectory() as folder:
        write_log(file := Path(folder) / "big.csv", given.sessions)
        print(f"The file has {file.stat().st_size / 1e6:.0f} MB.")
        print_columns(
            {each: bear_load(each, file, 50, 8, cancels=True) for each in given.database or DATABASES}
        )
