"""Spark: cost as the log grows, MLlib's FPGrowth, and how much of a ranking a sample finds.

python -m benchmarks.spark growth [MILLIONS_OF_EVENTS...]
python -m benchmarks.spark fpgrowth [ROUNDS]
python -m benchmarks.spark recall
"""

import json
import os
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import NamedTuple

import numpy as np
import polars as pl
import psutil

import taskmine
from benchmarks.spark_cluster import standalone_cluster
from benchmarks.timing import SHARED, VISUAL_STUDIO, print_table
from taskmine import spark
from taskmine.demo import photo_editor_log
from taskmine.reading.limits import MAX_ROWS

STUDIO_OPTIONS = {"user": "developer_id", "operation": "message", "drop": "View.OnChange*"}
COHESION = {"method": "cohesion", "min_support": "5%"}
SESSIONS_PER_FILE = 48_500  # A little over two million events.
DRIVER_HEAP = "512m"


def as_events(log):
    session = np.repeat(np.arange(len(log)), log.lengths)
    columns = {
        "session": log.session_ids[session],
        "user": log.users[session],
        "time": pl.Series(log.times).cast(pl.Datetime("us", "UTC")),
        "event": pl.Series(log.operations)[log.events],
    }
    return pl.DataFrame(columns).hstack(log.attributes[session])


def figures(result):
    return {each.operations: (each.score, each.support) for each in result.patterns}


def share_found(found, expected):
    """Of the expected ranking's patterns, those that were found with identical figures."""
    return len(figures(found).items() & figures(expected).items()) / len(expected.patterns)


class Measured(NamedTuple):
    result: dict
    seconds: float
    peak_megabytes: dict  # Of the command itself, and of the Java process that it starts.


def mine(*arguments):
    """The whole command, from a cold process."""
    command = [
        sys.executable,
        "-m",
        "taskmine",
        "mine",
        "--method",
        "cohesion",
        "--json",
        *map(str, arguments),
    ]
    peaks, start = defaultdict(int), time.perf_counter()
    with TemporaryFile() as output, TemporaryFile() as messages:
        process = psutil.Popen(command, stdout=output, stderr=messages)
        while process.poll() is None:
            with suppress(psutil.Error):
                for name, each in [("python", process), *(("java", child) for child in process.children())]:
                    peaks[name] = max(peaks[name], each.memory_info().rss >> 20)
            time.sleep(0.05)
        output.seek(0), messages.seek(0)
        assert not process.returncode, messages.read().decode()[-3_000:]
        return Measured(json.load(output), time.perf_counter() - start, peaks)


def growth(folder, *millions):
    """The driver's memory can be told from the executors' only on a cluster."""
    sizes = [int(each) for each in millions or (2, 10, 40, 100)]
    files = [folder / f"part-{number}.parquet" for number in range(max(sizes) // 2)]
    for number, file in enumerate(files):
        events = as_events(photo_editor_log(SESSIONS_PER_FILE, seed=number))
        events = events.with_columns(pl.col("session", "user") + f".{number}")
        events.sort("time", maintain_order=True).write_parquet(file)
    os.environ["PYSPARK_SUBMIT_ARGS"] = f"--driver-memory {DRIVER_HEAP} pyspark-shell"

    def row(master, size):
        own = files[: size // 2]
        cluster = mine(*own, "--spark", master, "--sample-sessions", 40_000)
        events = cluster.result["coverage"]["counted_events"]
        figures = [
            f"{events:,}",
            f"{cluster.seconds:.0f} s",
            *(f"{mb:,} MB" for mb in cluster.peak_megabytes.values()),
        ]
        if events > MAX_ROWS:
            return [*figures, "past its limit", "", ""]
        single = mine(*own)
        is_same = single.result["patterns"] == cluster.result["patterns"]
        return [
            *figures,
            f"{single.seconds:.1f} s",
            f"{single.peak_megabytes['python']:,} MB",
            "yes" if is_same else "no",
        ]

    header = (
        "Events",
        "Spark",
        "Driver, Python",
        "Driver, Java",
        "One machine",
        "Its memory",
        "Same ranking",
    )
    with standalone_cluster(folder) as (master, _):
        print_table(header, (row(master, size) for size in sizes))


def fpgrowth(folder, rounds=3):
    """FPGrowth is handed each session's set of operations, in memory, on a Spark that has started."""
    rows = pl.concat(pl.read_csv(file, infer_schema=False) for file in VISUAL_STUDIO)
    files = [folder / f"copy-{copy}.csv.gz" for copy in range(10)]
    for copy, file in enumerate(files):
        rows.with_columns(pl.col("developer_id") + f".{copy}").write_csv(file, compression="gzip")
    log = taskmine.read(files, **STUDIO_OPTIONS)
    np.savez(folder / "log.npz", events=log.events, offsets=log.offsets)
    expected = [
        vars(each) | {"operations": list(each.operations)} for each in taskmine.mine(log, **COHESION).patterns
    ]
    flags = [word for name, value in STUDIO_OPTIONS.items() for word in (f"--{name}", value)]
    peer = [sys.executable, "-m", "benchmarks.spark_peer", folder / "log.npz"]

    def row():
        ours = mine(*files, *flags, "--min-support", "5%", "--spark", "local[2]", "--sample-sessions", 10_000)
        assert ours.result["patterns"] == expected
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            job = fresh.submit(first_job_seconds, files).result()
        theirs, itemsets = map(float, subprocess.check_output(peer, stderr=subprocess.DEVNULL).split())
        cells = [f"{seconds:.1f} s ({theirs / seconds:.2f}×)" for seconds in (ours.seconds, job)]
        return *cells, f"{theirs:.1f} s", f"{itemsets:,.0f}"

    print(f"{len(log):,} sessions, {len(log.events):,} events, {len(expected)} patterns, as on one machine")
    header = "Taskmine, the whole command", "Taskmine, once Spark has started", "FPGrowth", "Its itemsets"
    print_table(header, (row() for _ in range(int(rounds))))


def first_job_seconds(files):
    with spark.started_for_one_job("local[2]"):
        start = time.perf_counter()
        spark.mine(files, sample_sessions=10_000, **STUDIO_OPTIONS, **COHESION)
        return time.perf_counter() - start


def recall(folder, seeds=5):
    """With a third of each log as the sample."""
    as_events(photo_editor_log()).write_parquet(folder / "demo.parquet")
    logs = {
        "Visual Studio": (VISUAL_STUDIO, STUDIO_OPTIONS, ("10%", "5%")),
        "Dense synthetic": (SHARED / "cases" / "dense-10k.csv.gz", {}, ("5%", "2%")),
        "Demo": (folder / "demo.parquet", {}, ("2%",)),
    }

    def rows():
        for name, (source, options, supports) in logs.items():
            log, found = taskmine.read(source, **options), defaultdict(list)
            for seed in range(int(seeds)):
                with spark.read(source, sample_sessions=len(log) // 3, seed=seed, **options) as whole:
                    for support in supports:
                        found[support].append(spark.mine(whole, method="cohesion", min_support=support))
            for support, results in found.items():
                expected = taskmine.mine(log, method="cohesion", min_support=support)
                candidates = max(each.coverage.candidates for each in results)
                worst = min(share_found(each, expected) for each in results)
                yield name, support, len(expected.patterns), f"{candidates:,}", f"{worst:.1%}"

    with spark.connect("local[2]"):
        print_table(("Log", "Support", "Patterns", "Most candidates", "Found, at worst"), rows())


if __name__ == "__main__":
    parts = {"growth": growth, "fpgrowth": fpgrowth, "recall": recall}
    if len(sys.argv) < 2 or sys.argv[1] not in parts:
        sys.exit(__doc__)
    with TemporaryDirectory() as scratch:
        parts[sys.argv[1]](Path(scratch), *sys.argv[2:])
    print(f"Load average at the end: {os.getloadavg()[0]:.1f}")
