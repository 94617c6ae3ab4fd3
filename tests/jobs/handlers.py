"""Jobs that misbehave on purpose."""

import errno
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from sqlalchemy.exc import OperationalError

from taskmine.errors import InputError
from taskmine.jobs import queue
from taskmine.jobs.work import Work
from taskmine.store.tables.jobs import Job


def enqueue(site, handler, upload=None, **payload):
    with site.db() as db:
        job = queue.enqueue(db, handler, payload, title=handler.__name__, upload=upload)
        db.commit()
    return job.id


def job_row(site, job_id):
    with site.db() as db:
        return db.get(Job, job_id)


def succeed(work: Work):
    with work.finishing() as result:
        result["pid"] = os.getpid()


def refuse(work: Work):
    raise InputError("That file is no log.")


def crash(work: Work):
    raise KeyError("a secret detail")


def lose_the_database(work: Work):
    raise OperationalError(None, None, ConnectionError())


def fill_the_disk(work: Work):
    raise OSError(errno.ENOSPC, "No space left on device")


def die(work: Work):
    os.kill(os.getpid(), signal.SIGKILL)


def hang(work: Work, pids: str):
    """Never checks whether it should stop, and neither does the process that it starts."""
    helper = subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(300)"])
    Path(pids).write_text(f"{os.getpid()} {helper.pid}")
    work.progress("Hanging", 0.5)
    time.sleep(300)


def hoard(work: Work, megabytes: int):
    hoarded = b"x" * (megabytes * 1_000_000)
    time.sleep(300)
    return hoarded
