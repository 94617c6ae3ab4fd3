"""Looking after the executors' Python processes."""

import gc
import sys
from functools import cache


def freeze_libraries() -> None:
    """PySpark collects garbage after every task, and would go through all that the libraries have loaded."""
    _freeze(len(sys.modules))


@cache
def _freeze(modules: int) -> None:
    gc.freeze()
