"""Kernels compile on first use and are then read from disk. This explains the wait."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from numba.core import event

from taskmine.progress import Progress

STAGE = "Compiling, on first use only"


class _Announcer(event.Listener):
    def __init__(self, progress: Progress) -> None:
        self._progress, self._caller = progress, threading.get_ident()
        self._share, self._compiling = 0.0, 0

    def report(self, stage: str, share: float) -> None:
        self._share = share
        self._progress(STAGE if self._compiling else stage, share)

    def on_start(self, event: Any) -> None:
        self._compiling += 1
        _warn_once()
        # Only the caller's thread reports. If another is compiling, the caller is polling, and soon will.
        if self._compiling == 1 and threading.get_ident() == self._caller:
            self._progress(STAGE, self._share)

    def on_end(self, event: Any) -> None:
        self._compiling = max(self._compiling - 1, 0)


@contextmanager
def announcing_compiles(progress: Progress) -> Iterator[Progress]:
    """Log a warning if a kernel has to be compiled, and give a `progress` that names that stage meanwhile."""
    announcer = _Announcer(progress)
    with event.install_listener("numba:compile", announcer):
        yield announcer.report


@cache
def _warn_once() -> None:
    logging.getLogger("taskmine").warning(
        "Compiling the search for this computer. Later runs skip this step."
    )
