"""The methods other than cohesion: alone at their defaults, and against prefixspan and mlxtend.

python -m benchmarks.methods [defaults] [prefixspan] [mlxtend]
"""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from mlxtend.frequent_patterns import fpgrowth
from prefixspan import PrefixSpan

import taskmine
from benchmarks.timing import SHARED, VISUAL_STUDIO, best_seconds, print_table
from taskmine.log import Log
from taskmine.mining import METHODS, Result

OTHER_METHODS = [name for name in METHODS if name not in ("tasks", "cohesion")]
Rows = Iterator[Sequence[object]]


def ours(log: Log, **options: Any) -> tuple[float, Result]:
    """On a fresh copy each time, so that building the index is counted."""
    results: list[Result] = []
    seconds = best_seconds(lambda: results.append(taskmine.mine(replace(log), **options)), 3, patience=3)
    return seconds, results[-1]


def at_defaults(logs: dict[str, Log]) -> Rows:
    for method in OTHER_METHODS:
        timed = (ours(log, method=method) for log in logs.values())
        yield f"`{method}`", *(f"{s:.2f}" + " (stopped short)" * (not result.complete) for s, result in timed)


def against_prefixspan(logs: dict[str, Log]) -> Rows:
    cases = [(name, "top 200", {}) for name in logs] + [
        ("Gazelle", "all at 0.1%", {"all": True, "min_support": "0.1%"})
    ]
    for name, task, options in cases:
        log = logs[name]
        seconds, result = ours(log, method="sequences", **options)
        sessions = [events.tolist() for events in np.split(log.events, log.offsets[1:-1])]
        expected = {(each.support, tuple(map(log.code_of.get, each.operations))) for each in result.patterns}
        peer = best_seconds(partial(same_from_prefixspan, sessions, expected), 1)
        yield name, task, f"{len(expected):,}", f"{seconds:.2f}", f"{peer:.1f}", f"{peer / seconds:.0f}×"


def same_from_prefixspan(sessions: list[list[int]], expected: set[Any]) -> None:
    """It is told the final cut-off, and to leave any branch that repeats an operation."""

    def support(pattern: list[int], matches: list[Any]) -> int:
        return len(matches) if pattern[-1] not in pattern[:-1] else 0

    miner = PrefixSpan(sessions)
    miner.minlen, miner.maxlen = METHODS["sequences"].min_size, METHODS["sequences"].max_size
    found = miner.frequent(min(expected)[0], key=support, bound=support)
    if {(count, tuple(pattern)) for count, pattern in found} != expected:
        raise SystemExit("prefixspan found other patterns.")


def against_mlxtend(logs: dict[str, Log]) -> Rows:
    for name, share in [("Visual Studio", 0.1), ("Dense", 0.1), ("Dense", 0.05), ("Gazelle", 0.001)]:
        log = logs[name]
        seconds, _ = ours(log, method="cohesive-itemsets", min_support=share)
        table = np.zeros((len(log), len(log.operations)), np.bool_)
        table[np.repeat(np.arange(len(log)), log.lengths), log.events] = True
        peer = best_seconds(partial(fpgrowth, pd.DataFrame(table), share, max_len=10), 3, patience=3)
        yield name, f"{100 * share:g}%", f"{seconds:.2f}", f"{peer:.1f}", f"{peer / seconds:.1f}×"


def main(parts: Sequence[str]) -> None:
    logs = {
        "Visual Studio": taskmine.read(
            VISUAL_STUDIO, user="developer_id", operation="message", drop="View.OnChange*"
        ),
        "Dense": taskmine.read(SHARED / "cases" / "dense-10k.csv.gz"),
        "Gazelle": taskmine.read(SHARED / "data" / "formats" / "gazelle.dat.gz"),
    }
    for method in OTHER_METHODS:
        taskmine.mine(Log.from_sessions(["ABCXDE", "ABXXXXXXXXXXXXCDE"] * 3), method=method, top=1)
    if "defaults" in parts:
        print_table(["Method", *(f"{name}, s" for name in logs)], at_defaults(logs))
    if "prefixspan" in parts:
        header = ["Log", "Task", "Patterns", "`sequences`, s", "prefixspan, s", "Faster by"]
        print_table(header, against_prefixspan(logs))
    if "mlxtend" in parts:
        print_table(
            ["Log", "Support", "`cohesive-itemsets`, s", "mlxtend, s", "Faster by"], against_mlxtend(logs)
        )


if __name__ == "__main__":
    main(sys.argv[1:] or ["defaults", "prefixspan", "mlxtend"])
