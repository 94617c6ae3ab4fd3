"""Logs larger than one machine: Spark reads and counts, and patterns are found on a sample.

Importing this package loads no PySpark. docs/spark.md explains the method.
"""

from __future__ import annotations

from dataclasses import fields
from typing import TYPE_CHECKING, Any

from taskmine.mining import MiningOptions
from taskmine.options import refuse_unknown
from taskmine.progress import Progress, silent
from taskmine.reading import ReadingOptions
from taskmine.spark.options import Sampling
from taskmine.spark.session import connect, naming_failures, require_spark, started_for_one_job

if TYPE_CHECKING:
    from taskmine.spark.log import SparkLog
    from taskmine.spark.result import Counted

__all__ = ["Sampling", "connect", "mine", "naming_failures", "read", "started_for_one_job"]


def read(source: Any, *, progress: Progress = silent, **options: Any) -> SparkLog:
    """Cut a Spark DataFrame, or paths that the active session can reach, into sessions on the cluster.

    The options are those of `taskmine.read`, and `sample_sessions` and `seed`.
    """
    reading, sampling = _split(options, ReadingOptions, Sampling)
    require_spark()
    from taskmine.spark.reading import read_source

    with naming_failures():
        return read_source(source, reading, sampling, progress)


def mine(source: Any, *, progress: Progress = silent, **options: Any) -> Counted:
    """Find and rank patterns, with figures that are exact for the whole log.

    The source is what `read` gave, with the options of `taskmine.mine`; or what `read` takes, with its
    options as well.
    """
    require_spark()
    from taskmine.spark.log import SparkLog
    from taskmine.spark.mining import mine_log

    if isinstance(source, SparkLog):
        with naming_failures():
            return mine_log(source, _split(options, MiningOptions)[0], progress)
    mining, reading, sampling = _split(options, MiningOptions, ReadingOptions, Sampling)
    with read(source, progress=progress, **vars(reading), **vars(sampling)) as log:
        return mine(log, progress=progress, **vars(mining))


def _split(options: dict[str, Any], *kinds: Any) -> list[Any]:
    names = {kind: [field.name for field in fields(kind)] for kind in kinds}
    refuse_unknown(options, "such", *kinds)
    return [kind(**{name: options[name] for name in names[kind] if name in options}) for kind in kinds]
