"""A comparison against the run that it follows, against statsmodels, and as the log grows."""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import taskmine
from benchmarks.timing import VISUAL_STUDIO, best_seconds, print_table
from taskmine.analysis import samples
from taskmine.analysis.comparison import compare, compare_sides
from taskmine.analysis.exports import export
from taskmine.analysis.groups import group_users
from taskmine.analysis.segments import Segment
from taskmine.analysis.sequences import sequences
from taskmine.analysis.sides import Sides, divide_log
from taskmine.analysis.trends import trends
from taskmine.analysis.usage import Usage
from taskmine.cli.database import open_database
from taskmine.demo import photo_editor_log
from taskmine.insights.comparisons import RunSegment, start_comparison
from taskmine.jobs.worker import work_off
from taskmine.mining import MiningOptions
from taskmine.mining.tasks import locate
from taskmine.reading import ReadingOptions
from taskmine.runs.service import delete_run, start_run
from taskmine.server.intake import take_in
from taskmine.settings import load_settings
from taskmine.store.cache import forget_all
from taskmine.store.database import open_session
from taskmine.store.tables.datasets import Dataset
from taskmine.store.tables.runs import Run

READING = {"user": "developer_id", "operation": ("message",), "drop": ("View.OnChange*",)}
SPLITS = 300


def jobs() -> None:
    """Whole jobs, each of which starts by reading the log from the database."""
    with tempfile.TemporaryDirectory() as home:
        settings = load_settings(home=Path(home), database_url=None)
        engine = open_database(settings)

        def seconds() -> float:
            forget_all()
            start = time.perf_counter()
            work_off(engine, settings)
            return time.perf_counter() - start

        with open_session(engine) as db:
            take_in(db, VISUAL_STUDIO, ReadingOptions(**READING), MiningOptions())
            work_off(engine, settings)  # This one compiles the kernels.
            delete_run(db, db.get_one(Run, 1))
            run = start_run(db, db.get_one(Dataset, 1), MiningOptions())
            db.commit()
            rows = [("The run", seconds())]
            for segment in (RunSegment(first=10), RunSegment(contains=("Debug.Start",))):
                db.expire_all()
                asked = start_comparison(db, run, segment, None)
                rows.append((f"Comparison: {segment.describe()}", seconds()))
                db.refresh(asked.job)
                assert asked.ready, asked.job.error
    print_table(("Job", "Seconds", "Of the run"), [(n, f"{s:.2f}", f"{s / rows[0][1]:.0%}") for n, s in rows])


def visual_studio() -> Usage:
    log = taskmine.read(VISUAL_STUDIO, **READING)
    found = taskmine.mine(log)
    return Usage(log, found.patterns, found.occurrences)


def peer() -> None:
    """What an analyst would write: two regressions a task, with errors clustered by user."""
    import statsmodels.api as sm

    usage, segment = visual_studio(), Segment(contains=("Debug.Start",))
    holds = (usage.counts.toarray() > 0).astype(float)
    plain = sm.add_constant(segment.select(usage.log).astype(float))
    designs = (plain, np.column_stack([plain, np.log(usage.log.lengths)]))
    clustered = {"cov_type": "cluster", "cov_kwds": {"groups": usage.users}}
    weights = 1 / np.bincount(usage.users)[usage.users]
    theirs = best_seconds(lambda: [sm.WLS(y, x, weights).fit(**clustered) for y in holds.T for x in designs])
    ours = best_seconds(lambda: compare(replace(usage), segment))
    row = (len(usage.tasks), f"{theirs:.3f}", f"{ours:.3f}", f"{theirs / ours:.1f}×")
    print_table(("Tasks", "statsmodels, s", "Taskmine, s", "Ratio"), [row])


def errors() -> None:
    """How often a split that has nothing to do with the tasks flags any of them."""
    usage, random = visual_studio(), np.random.default_rng(0)
    sessions, users = len(usage.log), usage.users.max() + 1
    splits = {
        "Half the users": lambda: (random.permutation(users) < users // 2)[usage.users],
        "Ten users": lambda: (random.permutation(users) < 10)[usage.users],
        "Half the sessions": lambda: random.random(sessions) < 0.5,
        "A tenth of the sessions": lambda: random.random(sessions) < 0.1,
        "Longer sessions more often": lambda: (
            random.random(sessions) * sessions < usage.log.lengths.argsort().argsort()
        ),
    }

    def flags(side: np.ndarray) -> bool:
        return any(row.differs for row in compare_sides(usage, Sides(side.astype(np.int8), ("a", "b"))).tasks)

    rows = ((name, sum(flags(split()) for _ in range(SPLITS))) for name, split in splits.items())
    print_table(("Side A", f"Flagged, of {SPLITS}"), rows)


def growth() -> None:
    tasks = taskmine.mine(photo_editor_log(seed=5)).patterns
    logs = [photo_editor_log(sessions, seed=5) for sessions in (100_000, 1_000_000)]
    usages = [Usage(log, tasks, locate(log, tasks)) for log in logs]
    names, published = [str(task.rank) for task in tasks], Segment(contains=("Publish",))
    work = {
        "Early against late": lambda usage: compare(usage, Segment(first=3)),
        "With Publish against without": lambda usage: compare(usage, published),
        "Its sessions": lambda u: samples.sampled(samples.by_part(u, divide_log(u, published).of_session)),
        "Trends by week": lambda usage: trends(usage, "week"),
        "Flow": sequences,
        "User groups": group_users,
        "Session table, CSV": lambda usage: sum(map(len, export(usage, names, "sessions", "csv"))),
        "Event log, Parquet": lambda usage: sum(map(len, export(usage, names, "events", "parquet"))),
    }

    def cpu_seconds(name: str, usage: Usage) -> float:
        start = time.process_time()
        work[name](replace(usage, log=replace(usage.log)))  # Copies have nothing worked out yet.
        return time.process_time() - start

    def row(name: str) -> tuple[str, ...]:
        # The sizes take turns, so that a slow spell of the machine meets both.
        rounds = [[cpu_seconds(name, usage) for usage in usages] for _ in range(3)]
        small, large = map(min, zip(*rounds, strict=True))
        return name, f"{small:.2f}", f"{large:.2f}", f"{large / small:.1f}×"

    print_table(("CPU seconds", "100,000 sessions", "1,000,000", "Ratio"), map(row, work))


if __name__ == "__main__":
    for part in (jobs, peer, errors, growth):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
            print()
