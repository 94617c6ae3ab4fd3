"""The process that jobs run in. It stays warm between them, and is killed to stop one."""

import multiprocessing
import os
import signal
from multiprocessing.connection import Connection
from threading import Lock, Thread

import psutil

from taskmine.jobs.work import execute
from taskmine.settings import Settings
from taskmine.store.database import connect


class JobProcess:
    def __init__(self, settings: Settings) -> None:
        context = multiprocessing.get_context("spawn")  # Forking a process that has threads is unsafe.
        self._pipe, far_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(settings, far_end), daemon=True)
        self._process.start()
        far_end.close()

    def begin(self, job_id: int, lease: str) -> None:
        self._pipe.send((job_id, lease))

    def report(self, timeout: float) -> tuple[str, float] | bool:
        """Its next progress report, True if the job has ended, or False. Raises EOFError if it died."""
        return self._pipe.recv() if self._pipe.poll(timeout) else False

    def megabytes(self) -> float:
        try:
            return psutil.Process(self._process.pid).memory_info().rss / 1e6
        except psutil.Error:
            return 0.0

    def alive(self) -> bool:
        return self._process.is_alive()

    def kill(self) -> None:
        self._process.kill()
        self._process.join()


def _serve(settings: Settings, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the worker decides.
    Thread(target=_exit_with_parent, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(5)  # Pages come first.
    engine = connect(settings)
    sending = Lock()  # Mining reports from several threads.

    def progress(stage: str, fraction: float) -> None:
        with sending:
            pipe.send((stage, float(fraction)))

    try:
        while True:
            job_id, lease = pipe.recv()
            execute(engine, settings, job_id, lease, progress)
            pipe.send(True)
    except (EOFError, BrokenPipeError):
        return


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
