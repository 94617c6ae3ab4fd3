"""Every feature through every interface: python -m benchmarks.interfaces [start] [LOG ...]

Each log is also timed through `python`, `commands` and `rest` (with the pages), or those that are named.
"""

import sys
import time
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.interfaces import starting, work
from benchmarks.interfaces.crawl import Visit, crawl, p95_seconds
from benchmarks.interfaces.logs import LOGS, write
from benchmarks.interfaces.work import Cost
from benchmarks.timing import print_table
from taskmine.settings import Settings
from tests.fixtures.browser import Server

INTERFACES = ("python", "commands", "rest")
GROWTH = ("100k-sessions", "1m-sessions")
SLOWEST_SHOWN = 6
SETTLING_SECONDS = 3

Costs = dict[tuple[str, str], dict[str, Cost]]  # By interface and feature, then by log.


def main(words: list[str]) -> None:
    if unknown := set(words) - {"start", *LOGS, *INTERFACES}:
        sys.exit(f"{__doc__}\nUnknown: {', '.join(unknown)}. The logs: {', '.join(LOGS)}.")
    named = [word for word in words if word not in INTERFACES] or ["start", *LOGS]
    logs = [name for name in named if name in LOGS]
    interfaces = [each for each in INTERFACES if each in words] or INTERFACES
    if "start" in named:
        with TemporaryDirectory() as folder:
            print_table(starting.HEADER, starting.rows(Path(folder)))
    costs: Costs = defaultdict(dict)
    for name in logs:
        with TemporaryDirectory() as folder:
            for interface in interfaces:
                for feature, cost in measure(interface, write(name, Path(folder)), Path(folder)):
                    costs[interface, feature][name] = cost
    if costs:
        print()
        rows = ([*key, *(cell(row.get(name)) for name in logs), growth(row)] for key, row in costs.items())
        print_table(["Through", "Feature", *logs, "Growth"], rows)


def measure(interface: str, path: Path, folder: Path) -> list[tuple[str, Cost]]:
    if interface == "python":
        return list(work.through_python(path))
    if interface == "commands":
        return list(work.through_commands(path, folder))
    settings = Settings(home=folder / "home")
    with Server(settings) as server:
        costs = list(work.through_rest(path, server))
    with Server(settings) as server:  # A new process, so that a first visit finds nothing in memory.
        time.sleep(SETTLING_SECONDS)
        healthz = p95_seconds(server, "/healthz", repeats=200)
        visits = list(crawl(server))
    print_visits(path.stem, healthz, [visit for visit in visits if not visit.is_download])
    return costs + [
        (f"`{each.kind}`", Cost(each.first)) for each in visits if each.is_download and each.first > 0.5
    ]


def print_visits(log: str, healthz: float, visits: list[Visit]) -> None:
    limit = 50 * healthz
    print(
        f"\n{log}: {len(visits)} kinds of page and read call. /healthz has a p95 of {healthz * 1000:.1f} ms. "
        f"Over 50 times that: {sum(each.p95 > limit for each in visits)} by p95, "
        f"{sum(each.first > limit for each in visits)} on the first visit. "
        f"Over 100 ms: {sum(each.p95 > 0.1 for each in visits)} "
        f"and {sum(each.first > 0.1 for each in visits)}. "
        f"Largest: {max(each.size for each in visits) // 1000} KB. "
        f"Server errors: {[each.url for each in visits if each.status >= 500] or 'none'}.\n"
    )
    slowest = sorted(visits, key=lambda each: -max(each.first, each.p95))[:SLOWEST_SHOWN]
    rows = [(f"`{v.kind}`", f"{v.first * 1000:.0f}", f"{v.p95 * 1000:.0f}", v.size // 1000) for v in slowest]
    print_table(("Slowest", "First visit, ms", "p95, ms", "KB"), rows)


def cell(cost: Cost | None) -> str:
    if cost is None:
        return ""
    memory = f", {cost.megabytes:,.0f} MB" if cost.megabytes else ""
    return f"{cost.seconds:.2f} s{memory}" + f" ({cost.remark})" * bool(cost.remark)


def growth(row: dict[str, Cost]) -> str:
    if not set(GROWTH) <= set(row):
        return ""
    small, large = (row[name] for name in GROWTH)
    memory = f", {large.megabytes / small.megabytes:.1f}×" if small.megabytes and large.megabytes else ""
    return f"{large.seconds / small.seconds:.1f}×{memory}"


if __name__ == "__main__":
    main(sys.argv[1:])
