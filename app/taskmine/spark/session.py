"""Starting Spark, and saying plainly why it cannot start or has failed."""

from __future__ import annotations

import os
import re
import shutil
import sys
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING

from taskmine import memory
from taskmine.errors import InputError, TaskmineError

if TYPE_CHECKING:
    from pyspark import SparkContext
    from pyspark.sql import SparkSession

_MASTER = re.compile(r"local(\[(\*|[1-9]\d*)(, *\d+)?\])?|local-cluster\[.+\]|yarn|(spark|k8s)://.+")
_ON_THIS_MACHINE = re.compile(r"local.*|spark://(127\.0\.0\.1|localhost):\d+")
_SETTINGS = {
    "spark.ui.showConsoleProgress": "false",
    # Spark already runs a task on every core.
    "spark.executorEnv.POLARS_MAX_THREADS": "1",
    **{f"spark.executorEnv.{name}": value for name, value in memory.SETTINGS.items()},
    # The files have just been listed. Spark would list them again with a task for each.
    "spark.sql.sources.parallelPartitionDiscovery.threshold": "1000000",
    # pandas and polars write nanosecond times, which Spark refuses unless it may read them as numbers.
    "spark.sql.legacy.parquet.nanosAsLong": "true",
}
# What Taskmine shuffles and keeps is compressed already.
_FOR_ONE_JOB = {"spark.rdd.compress": "false", "spark.shuffle.compress": "false"}
_ON_LOOPBACK = {
    "spark.python.daemon.module": "taskmine.spark.daemon",
    # Over TCP, each task waits for a delayed acknowledgement.
    "spark.python.unix.domain.socket.enabled": str(os.name == "posix"),
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
}


class SparkError(TaskmineError):
    """Spark is missing, or could not do its part."""


def require_spark() -> None:
    if not all(map(find_spec, ("pyspark", "pyarrow", "xxhash"))):
        raise SparkError("Spark support is not installed. In a clone, run: pip install '.[spark]'")


@contextmanager
def connect(master: str) -> Iterator[SparkSession]:
    """A session on this master. One that was already running is used as it is, and left running."""
    with _context_on(master, _SETTINGS) as context:
        yield session_on(context)


@contextmanager
def started_for_one_job(master: str) -> Iterator[SparkContext]:
    """As `connect`, but quicker to start. Spark SQL is loaded only if the log needs it."""
    # Java only passes bytes along here, and its second compiler would take more time than it saves.
    os.environ.setdefault("SPARK_SUBMIT_OPTS", "-XX:TieredStopAtLevel=1")
    with _context_on(master, _SETTINGS | _FOR_ONE_JOB) as context:
        yield context


@contextmanager
def _context_on(master: str, settings: dict[str, str]) -> Iterator[SparkContext]:
    if not _MASTER.fullmatch(master):
        raise InputError(
            f"--spark takes a master such as 'local[*]', spark://HOST:7077 or yarn, not {master!r:.80}."
        )
    require_spark()
    _require_java()
    from pyspark import SparkConf, SparkContext

    if running := running_context():
        yield running
        return
    if _ON_THIS_MACHINE.fullmatch(master):
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        settings = settings | _ON_LOOPBACK
    chosen = SparkConf().setMaster(master).setAppName("Taskmine").setAll(list(settings.items()))
    failure = f"Spark could not start on {master}. It needs Java 17 or later, and a live master"
    with naming_failures(failure), ThreadPoolExecutor(1) as meanwhile:
        meanwhile.submit(import_module, "taskmine.spark.reading")
        context = SparkContext(conf=chosen)
    try:
        yield context
    finally:
        # Its server for accumulators takes up to a second to notice that it should stop.
        if server := vars(context).pop("_accumulatorServer", None):
            Thread(target=server.shutdown, daemon=True).start()
        context.stop()


def running_context() -> SparkContext | None:
    from pyspark import SparkContext

    return SparkContext._active_spark_context  # The public way to ask would start one.


def session_on(context: SparkContext) -> SparkSession:
    from pyspark.sql import SparkSession

    return SparkSession.getActiveSession() or SparkSession(context)


@contextmanager
def naming_failures(what: str = "Spark failed") -> Iterator[None]:
    """Java's stack trace is in Spark's own log, so one line of it will do."""
    from py4j.protocol import Py4JError  # type: ignore[import-untyped]
    from pyspark.errors import PySparkException

    with warnings.catch_warnings():
        # pandas never meets Spark here.
        warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
        try:
            yield
        except (Py4JError, PySparkException) as error:
            raise SparkError(f"{what}: {cause_in(str(error))}") from error


def cause_in(trace: str) -> str:
    """The innermost line of a Java or Python stack trace that names an error."""
    if re.search(r"No module named '(taskmine|polars|numba|pyarrow|xxhash)'", trace):
        return (
            "the executors' Python lacks Taskmine. Install it with its spark extra on every node, "
            "and name that Python in PYSPARK_PYTHON."
        )
    causes = re.findall(r"[\w.]*(?:Error|Exception): .+", trace)
    return str(causes[-1] if causes else trace.strip().partition("\n")[0])[:500]


def _require_java() -> None:
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=Path(home, "bin") if home else None):
        where = f"JAVA_HOME ({home}) holds none" if home else "none is on the PATH"
        raise SparkError(
            f"Spark needs Java 17 or later, and {where}. Install one, such as the package "
            "openjdk-17-jre-headless, or set JAVA_HOME."
        )
