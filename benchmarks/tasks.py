"""The task list's quality beside the paper's ranking, and its speed.

python -m benchmarks.tasks [planted] [labelled] [studio] [speed] [scale]
"""

import sys
import tracemalloc
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from statistics import mean

import numpy as np
import polars as pl

import taskmine
from benchmarks.planted import SHAPES, Shape, plant, shuffled
from benchmarks.timing import SHARED, VISUAL_STUDIO, best_seconds, print_table
from taskmine import demo
from taskmine.log import Log

SEEDS = range(501, 506)  # None of these was used while the method was developed.
Rows = Iterator[Sequence[object]]
Sets = list[frozenset[str]]


def listed(log: Log, method: str = "tasks", **options: object) -> Sets:
    return [
        frozenset(pattern.operations) for pattern in taskmine.mine(log, method=method, **options).patterns
    ]


def ranked(log: Log) -> Sets:
    """The paper's ranking at its defaults. It needs at least three sessions."""
    return listed(log, "cohesion", budget=5) if len(log) >= 3 else []


def jaccard(first: frozenset[str], second: frozenset[str]) -> float:
    return len(first & second) / len(first | second)


def found_exactly(found: Sets, truth: Sets) -> float:
    return len(set(found[: len(truth)]) & set(truth)) / len(truth)


def mean_best_jaccard(found: Sets, truth: Sets) -> float:
    return mean(max((jaccard(task, other) for other in found[: len(truth)]), default=0) for task in truth)


def different(found: Sets) -> int:
    """How many of the first 16 share less than half with every one above."""
    return sum(
        all(jaccard(task, above) < 0.5 for above in found[:rank]) for rank, task in enumerate(found[:16])
    )


def labelled_logs() -> tuple[dict[str, Log], Sets]:
    rows = pl.read_csv(SHARED / "data" / "labelled-tasks.csv")
    truth = []
    for _, task in rows.group_by("task", maintain_order=True):
        instances = Counter(task.unique(["instance", "operation"])["operation"])
        truth.append(
            frozenset(name for name in instances if 2 * instances[name] >= task["instance"].n_unique())
        )
    sessions = rows.group_by("session", maintain_order=True).agg("operation")["operation"].to_list()
    stream = [rows["operation"].to_list()]
    return {"In sessions": Log.from_sessions(sessions), "As one stream": Log.from_sessions(stream)}, truth


def visual_studio(*drop: str) -> Log:
    return taskmine.read(VISUAL_STUDIO, user="developer_id", operation="message", drop=drop)


def planted_rows() -> Rows:
    logs = {name: partial(plant, shape) for name, shape in SHAPES.items()}
    logs["the demo's generator"] = lambda seed: (
        demo.photo_editor_log(seed=seed),
        [frozenset(task.operations) for task in demo.TASKS],
    )
    for name, make in logs.items():
        exact, lengths = [], []
        for seed in SEEDS:
            log, truth = make(seed)
            found = listed(log)
            exact.append(found_exactly(found, truth))
            lengths.append(len(found) / len(truth))
        paper, false = f"{found_exactly(ranked(log), truth):.0%}", len(listed(shuffled(log, seed)))
        yield name, len(truth), paper, f"{mean(exact):.0%}", f"{min(exact):.0%}", f"{max(lengths):.2f}", false


def labelled_rows() -> Rows:
    logs, truth = labelled_logs()
    for name, log in logs.items():
        found = listed(log)
        scores = (f"{mean_best_jaccard(sets, truth):.2f}" for sets in (ranked(log), found))
        yield name, *scores, len(found), len(listed(shuffled(log, SEEDS[0])))


def studio_rows() -> Rows:
    for name, drop in {"Without caret and scroll events": ["View.OnChange*"], "With them": []}.items():
        log = visual_studio(*drop)
        result = taskmine.mine(log)
        found = [frozenset(task.operations) for task in result.patterns]
        paper, false = (
            different(listed(log, "cohesion", min_support=0.1)),
            len(listed(shuffled(log, SEEDS[0]))),
        )
        yield name, paper, different(found), len(found), f"{result.explained:.0%}", false


def seconds_for(log: Log, repeats: int) -> float:
    """On a fresh copy each time, so that building the index is counted."""
    return best_seconds(lambda: taskmine.mine(replace(log)), repeats)


def speed_rows() -> Rows:
    import pandas as pd
    from mlxtend.frequent_patterns import fpgrowth

    log = visual_studio("View.OnChange*")
    held = np.zeros((len(log), len(log.operations)), np.bool_)
    held[np.repeat(np.arange(len(log)), log.lengths), log.events] = True
    ours = seconds_for(log, 5)
    peer = best_seconds(partial(fpgrowth, pd.DataFrame(held), 0.1, max_len=10), 2, patience=20)
    yield f"{ours:.2f} s", f"{peer:.1f} s", f"{peer / ours:.1f}×"


def scale_rows() -> Rows:
    logs = {
        f"Demo, {count:,} sessions": partial(demo.photo_editor_log, count) for count in 10 ** np.arange(3, 7)
    }
    logs["One stream"] = lambda: plant(Shape(sessions=31_000, one_stream=True), SEEDS[0]).log
    wide = Shape(sessions=40_000, operations=60_000, tasks=1_000, skew=0.5, zipf=0.7)
    logs["1,000 tasks"] = lambda: plant(wide, SEEDS[0]).log
    for name, make in logs.items():
        log = make()
        seconds = seconds_for(log, 2)
        tracemalloc.start()
        entries = len(listed(replace(log), budget=600))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        yield (
            name,
            f"{len(log.events):,}",
            f"{len(log.operations):,}",
            entries,
            f"{seconds:.2f}",
            f"{peak >> 20:,}",
        )


TABLES = {
    "planted": (
        ["Shape", "Tasks", "Paper's ranking", "Task list", "Worst seed", "Longest list over k", "Shuffled"],
        planted_rows,
    ),
    "labelled": (["Log", "Paper's ranking", "Task list", "Entries", "Shuffled"], labelled_rows),
    "studio": (["Log", "Paper's ranking", "Task list", "Entries", "Explained", "Shuffled"], studio_rows),
    "speed": (["Task list", "mlxtend at 10%", "Faster by"], speed_rows),
    "scale": (["Log", "Events", "Operations", "Entries", "Seconds", "Peak MiB"], scale_rows),
}

if __name__ == "__main__":
    listed(plant(SHAPES["few sessions"], 0).log)  # Loads the kernels.
    for part in sys.argv[1:] or TABLES:
        header, rows = TABLES[part]
        print_table(header, rows())
        print()
