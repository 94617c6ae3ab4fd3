"""From a log to ranked patterns."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from taskmine.errors import InputError
from taskmine.mining.methods import METHODS
from taskmine.mining.options import MiningOptions
from taskmine.mining.result import Result
from taskmine.options import refuse_unknown
from taskmine.progress import Progress, silent

if TYPE_CHECKING:
    from taskmine.log import Log

__all__ = ["METHODS", "MiningOptions", "Result", "mine"]


def mine(log: Log, *, progress: Progress = silent, **options: Any) -> Result:
    """Find and rank a log's patterns. The options are the fields of `MiningOptions`."""
    from taskmine.log import Log
    from taskmine.mining.warm import announcing_compiles

    if not isinstance(log, Log):
        raise InputError("mine() takes a log. Make one with taskmine.read() or taskmine.Log.from_sessions().")
    refuse_unknown(options, "mining", MiningOptions)
    chosen = MiningOptions(**options)
    module = import_module(f"taskmine.mining.{METHODS[chosen.method].module}")
    with announcing_compiles(progress) as report:
        result: Result = module.mine(log, chosen, report)
    return result
