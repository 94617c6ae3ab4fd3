"""The process that jobs run in. It stays warm between them, and is killed to stop one."""

import multiprocessing
import os
import signal
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from threading import Lock, Thread
from typing import NamedTuple

import psutil

from taskmine.jobs.work import Outcome, execute
from taskmine.settings import Settings
from taskmine.store.database import connect

REPORT_SECONDS = 0.1


class Report(NamedTuple):
    stage: str
    fraction: float


class JobProcess:
    def __init__(self, settings: Settings) -> None:
        context = multiprocessing.get_context("spawn")  # Forking a process that has threads is unsafe.
        self._pipe, far_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(settings, far_end), daemon=True)
        self._process.start()
        far_end.close()
        self.latest: Report | None = None

    def begin(self, job_id: int, lease: str) -> None:
        self.latest = None
        with suppress(OSError):  # If it has died, `outcome` will say so.
            self._pipe.send((job_id, lease))

    def outcome(self, seconds: float) -> Outcome | None:
        """Wait this long for the job to end, keeping `latest` up to date."""
        deadline = time.monotonic() + seconds
        try:
            while self._pipe.poll(max(deadline - time.monotonic(), 0)):
                if isinstance(message := self._pipe.recv(), Outcome):
                    return message
                self.latest = message
        except (EOFError, OSError):
            self.kill()
            return Outcome("queued")
        return None

    def megabytes(self) -> float:
        total = 0
        for process in _family(self._process.pid):
            with suppress(psutil.Error):
                total += process.memory_info().rss
        return total / 1e6

    def alive(self) -> bool:
        return self._process.is_alive()

    def kill(self) -> None:
        if self.alive():
            _kill_all(_family(self._process.pid))
        self._process.join()


def _family(pid: int | None) -> list[psutil.Process]:
    """A process, after those that it started, such as Spark's."""
    try:
        process = psutil.Process(pid)
        return [*process.children(recursive=True), process]
    except psutil.Error:
        return []


def _kill_all(processes: list[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()


def _serve(settings: Settings, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the worker decides.
    if hasattr(os, "nice"):
        os.nice(5)  # Pages come first.
    Thread(target=_exit_with_parent, daemon=True).start()
    engine = connect(settings)
    sending = Lock()  # Mining reports from several threads.
    last_stage, last_sent = "", 0.0

    def progress(stage: str, fraction: float) -> None:
        nonlocal last_stage, last_sent
        with sending:
            if stage != last_stage or time.monotonic() - last_sent > REPORT_SECONDS:
                last_stage, last_sent = stage, time.monotonic()
                pipe.send(Report(stage, min(1.0, max(0.0, float(fraction)))))

    with suppress(EOFError, ConnectionError):
        while True:
            job_id, lease = pipe.recv()
            last_stage = ""
            outcome = execute(engine, settings, job_id, lease, progress)
            with sending:
                pipe.send(outcome)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        _kill_all(_family(os.getpid()))
