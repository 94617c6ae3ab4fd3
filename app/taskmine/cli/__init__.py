"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import gc
import os
from importlib import import_module
from pkgutil import iter_modules

from taskmine.cli import commands
from taskmine.cli.app import app
from taskmine.memory import keep_freed_memory

for _module in iter_modules(commands.__path__):
    import_module(f"{commands.__name__}.{_module.name}")


def main() -> None:
    # The libraries load a great many lasting objects. Collecting among them now or at exit frees nothing.
    gc.set_threshold(100_000)
    # Nothing here multiplies large matrices, and idle BLAS threads spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    keep_freed_memory()
    try:
        app(prog_name="taskmine")
    finally:
        gc.freeze()
