"""Kernels compile on first use and are then read from disk. These let an interface explain the wait."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event

from taskmine.mining.compiled import is_cached


def is_compiled() -> bool:
    """Whether a log has been mined with this version before. False on a first start."""
    from taskmine.mining.cohesion.median import find_medians

    return is_cached(find_medians)


@contextmanager
def when_compiling(announce: Callable[[], None]) -> Iterator[None]:
    """Call `announce` once, from whichever thread gets there, if any method's kernel has to be compiled."""
    pending = [announce]

    class Announcer(event.Listener):
        def on_start(self, event: Any) -> None:
            if pending:
                pending.pop()()

        def on_end(self, event: Any) -> None:
            pass

    with event.install_listener("numba:compile", Announcer()):
        yield
