"""Starting Spark, and saying plainly why it cannot start or has failed."""

from __future__ import annotations

import os
import re
import shutil
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from taskmine.errors import InputError, TaskmineError

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_MASTER = re.compile(r"local(\[(\*|[1-9]\d*)(, *\d+)?\])?|local-cluster\[.+\]|yarn|(spark|k8s)://.+")
_ON_THIS_MACHINE = re.compile(r"local.*|spark://(127\.0\.0\.1|localhost):\d+")
_SETTINGS = {
    "spark.ui.showConsoleProgress": "false",
    # Spark already runs a task on every core.
    "spark.executorEnv.POLARS_MAX_THREADS": "1",
    # The files have just been listed. Spark would list them again with a task for each.
    "spark.sql.sources.parallelPartitionDiscovery.threshold": "1000000",
    # pandas and polars write nanosecond times, which Spark refuses unless it may read them as numbers.
    "spark.sql.legacy.parquet.nanosAsLong": "true",
}
_LOOPBACK = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
}


class SparkError(TaskmineError):
    """Spark is missing, or could not do its part."""


def require_spark() -> None:
    if not (find_spec("pyspark") and find_spec("pyarrow")):
        raise SparkError("Spark support is not installed. In a clone, run: pip install '.[spark]'")


@contextmanager
def connect(master: str) -> Iterator[SparkSession]:
    """A session on this master. One that was already running is used as it is, and left running."""
    if not _MASTER.fullmatch(master):
        raise InputError(
            f"--spark takes a master such as 'local[*]', spark://HOST:7077 or yarn, not {master!r:.80}."
        )
    require_spark()
    _require_java()
    from pyspark.sql import SparkSession

    if running := SparkSession.getActiveSession():
        yield running
        return
    builder = SparkSession.Builder().master(master).appName("Taskmine").config(map=dict(_SETTINGS))
    if _ON_THIS_MACHINE.fullmatch(master):
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        builder = builder.config(map=dict(_LOOPBACK))
    with naming_failures(f"Spark could not start on {master}. It needs Java 17 or later, and a live master"):
        session = builder.getOrCreate()
    try:
        yield session
    finally:
        session.stop()


@contextmanager
def naming_failures(what: str = "Spark failed") -> Iterator[None]:
    """Java's stack trace is in Spark's own log, so one line of it will do."""
    from py4j.protocol import Py4JError  # type: ignore[import-untyped]
    from pyspark.errors import PySparkException

    with warnings.catch_warnings():
        # pandas only hashes here, and never meets Spark.
        warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
        try:
            yield
        except (Py4JError, PySparkException) as error:
            raise SparkError(f"{what}: {cause_in(str(error))}") from error


def cause_in(trace: str) -> str:
    """The innermost line of a Java or Python stack trace that names an error."""
    if re.search(r"No module named '(taskmine|polars|numba|pyarrow|pandas)'", trace):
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
