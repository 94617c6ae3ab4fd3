"""The time that a search may take, and the threads that it runs on."""

import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import Any, TypeVar

import numpy as np
from numba.core import event

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

THREADS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
POLL_SECONDS = 0.05


class OutOfBudgetError(Exception):
    """Ends a search. It is caught where the result is put together, and never reaches a user."""


class OutOfMemoryError(OutOfBudgetError):
    """Ends a search that would need more memory than it may use."""


class _SearchClock(event.Listener):
    """Stands still while kernels compile, so that a first run gets as far as a later one."""

    def __init__(self) -> None:
        self._pauses: list[float] = []
        self._paused = 0.0

    def now(self) -> float:
        return (self._pauses[:1] or [time.monotonic()])[0] - self._paused

    def on_start(self, event: Any) -> None:
        self._pauses.append(time.monotonic())

    def on_end(self, event: Any) -> None:
        # Another thread may have begun to compile before this clock was listening.
        if len(self._pauses) == 1:
            self._paused += time.monotonic() - self._pauses[0]
        del self._pauses[-1:]


_CLOCK = _SearchClock()
event.register("numba:compiler_lock", _CLOCK)  # type: ignore[no-untyped-call]


class Budget:
    """Seconds from now. Kernels that run under `spread` poll `is_raised(budget.stop)` and return early."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.stop = np.zeros(1, np.uint8)
        self.threads = ThreadPoolExecutor(THREADS)  # They start on first use, and end with the budget.
        self._deadline = _CLOCK.now() + seconds

    @property
    def left(self) -> float:
        return self._deadline - _CLOCK.now()

    def check(self) -> None:
        if self.stop[0] or self.left <= 0:
            self.stop[0] = 1
            raise OutOfBudgetError


def spread(
    work: Callable[[Item], Outcome],
    items: Sequence[Item],
    budget: Budget,
    report: Callable[[float], None] = lambda share: None,
) -> list[Outcome]:
    """Do the work for each item on all cores, starting in order, and give the outcomes in order.

    The calling thread watches the clock and reports the share done. If time runs out, or the work or the
    report raises (as it does to cancel), the kernels are told to stop and the error is passed on.
    """
    outcomes: dict[int, Outcome] = {}
    queue = enumerate(items)

    def take_items() -> None:
        for place, item in queue:
            if budget.stop[0]:
                return
            outcomes[place] = work(item)

    budget.check()
    running = {budget.threads.submit(take_items) for _ in range(min(THREADS, len(items)))}
    try:
        while running:
            ended, running = wait(running, POLL_SECONDS, FIRST_EXCEPTION)
            for thread in ended:
                thread.result()
            if running or budget.stop[0]:
                budget.check()
                report(len(outcomes) / len(items))
    except BaseException:
        budget.stop[0] = 1
        budget.threads.shutdown()
        raise
    return [outcomes[place] for place in range(len(items))]
