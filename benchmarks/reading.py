"""Reading: `python -m benchmarks.reading [pandas] [formats] [storing] [largest]`."""

import gzip
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import psutil

import taskmine
from benchmarks.reading_files import EXCEL_ROWS, WRITERS
from benchmarks.timing import VISUAL_STUDIO, best_seconds, print_table
from taskmine.cli.database import open_database
from taskmine.log import Log
from taskmine.settings import Settings
from taskmine.store.database import open_session
from taskmine.store.logs import stage_log
from taskmine.store.tables.datasets import AS_IMPORTED, Dataset

Row = tuple[object, ...]
VISUAL_STUDIO_COLUMNS = {"user": "developer_id", "operation": "message"}


def usual_pandas_script(paths: list[Path]) -> list[list[str]]:
    rows = pd.concat(map(pd.read_csv, paths), ignore_index=True)
    rows["timestamp"] = pd.to_datetime(rows["timestamp"])
    rows = rows.sort_values(["developer_id", "timestamp"], kind="stable")
    pause = rows.groupby("developer_id")["timestamp"].diff()
    session = (pause.isna() | (pause > pd.Timedelta("30min"))).cumsum()
    return rows.groupby(session)["message"].agg(list).tolist()


def against_pandas(folder: Path) -> Iterator[Row]:
    header, *bodies = (gzip.decompress(path.read_bytes()) for path in VISUAL_STUDIO)
    joined = folder / "visual-studio.csv"
    joined.write_bytes(header + b"".join(body.partition(b"\n")[2] for body in bodies))
    for name, paths in (("One CSV file", [joined]), ("61 gzipped files", VISUAL_STUDIO)):
        assert sorted(taskmine.read(paths, **VISUAL_STUDIO_COLUMNS)) == sorted(usual_pandas_script(paths))
        theirs = best_seconds(lambda paths=paths: usual_pandas_script(paths))
        ours = best_seconds(lambda paths=paths: taskmine.read(paths, **VISUAL_STUDIO_COLUMNS))
        yield name, f"{theirs:.2f} s", f"{ours:.2f} s", f"{theirs / ours:.1f}×"


def formats(folder: Path) -> Iterator[Row]:
    path = folder / "log.txt"
    for name, write in WRITERS.items():
        cells = []
        for events in (100_000, EXCEL_ROWS if name == "Excel" else 10_000_000):
            write(path, events)
            seconds = best_seconds(lambda events=events: _read_all(path, events), repeats=3, patience=3)
            cells.append(f"{seconds:.2f} s" + (" (1 million)" if events == EXCEL_ROWS else ""))
        yield name, *cells


def _read_all(path: Path, events: int) -> None:
    assert len(taskmine.read(path).events) == events


def storing(folder: Path) -> Iterator[Row]:
    engine = open_database(Settings(home=folder / "home", database_url=None))
    WRITERS["CSV"](folder / "log.csv", 10_000_000)

    def store(log: Log) -> None:
        with open_session(engine) as db:
            db.add(dataset := Dataset(name="Benchmark"))
            db.commit()
            stage_log(db, log, dataset_id=dataset.id, variant=AS_IMPORTED, lease="benchmark")

    for name, source, options in (
        ("Visual Studio", VISUAL_STUDIO, VISUAL_STUDIO_COLUMNS),
        ("10 million events of CSV", folder / "log.csv", {}),
    ):
        log = taskmine.read(source, **options)
        reading = best_seconds(lambda source=source, options=options: taskmine.read(source, **options), 3)
        yield name, f"{reading:.2f} s", f"{best_seconds(lambda log=log: store(log), 3):.2f} s"


# A worker's whole path: read, store, then mine the task list and the cohesion ranking.
IMPORT_AND_MINE = """
import sys, pathlib
from sqlalchemy import select
from taskmine.cli.database import open_database
from taskmine.jobs.worker import work_off
from taskmine.mining import MiningOptions
from taskmine.reading import ReadingOptions
from taskmine.server.intake import take_in
from taskmine.settings import Settings
from taskmine.store.database import open_session
from taskmine.store.tables.jobs import Job

log = pathlib.Path(sys.argv[1])
settings = Settings(home=log.parent / "largest", database_url=None)
engine = open_database(settings)
with open_session(engine) as db:
    take_in(db, [log], ReadingOptions(), MiningOptions())
    work_off(engine, settings)
    assert db.scalars(select(Job.status)).all() == ["done", "done"], db.scalars(select(Job.error)).all()
"""


def largest(folder: Path) -> Iterator[Row]:
    path = folder / "log.csv"
    WRITERS["CSV"](path, 50_000_000)
    for name, script in (
        ("Read", "import sys, taskmine; taskmine.read(sys.argv[1])"),
        ("Import and mine", IMPORT_AND_MINE),
    ):
        start, peak = time.perf_counter(), 0
        with subprocess.Popen([sys.executable, "-c", script, path]) as child:
            process = psutil.Process(child.pid)
            while child.poll() is None:
                peak = max(peak, process.memory_info().rss)
                time.sleep(0.02)
        assert child.returncode == 0
        yield name, f"{time.perf_counter() - start:.0f} s", f"{peak / 1e9:.1f} GB"


PARTS = {
    "pandas": (("Visual Studio, 1.7 million rows", "pandas", "Taskmine", "Faster by"), against_pandas),
    "formats": (("Format", "100,000 events", "10 million events"), formats),
    "storing": (("Log", "Reading", "Storing"), storing),
    "largest": (("50 million events of CSV", "Time", "Peak memory"), largest),
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            header, measure = PARTS[part]
            print_table(header, measure(Path(scratch)))
            print()
