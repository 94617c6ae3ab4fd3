"""The logs that every interface is timed on. No method or default was tuned on these shapes."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

import taskmine
from benchmarks.timing import VISUAL_STUDIO

START = np.datetime64("2026-03-02", "s")


def help_desk(
    sessions: int, operations: int = 3_000, pieces: float = 7, universal: bool = False
) -> pl.DataFrame:
    """Sessions made of pieces: a stray operation, or one of 40 tasks with its steps shuffled and repeated."""
    random = np.random.default_rng(8_128)
    sizes = random.integers(2, 9, 40)
    steps = random.choice(operations, (40, 8), replace=False)
    session = np.repeat(np.arange(sessions), 1 + random.poisson(pieces - 1, sessions))
    task = np.where(
        random.random(len(session)) < 0.3, (40 * random.random(len(session)) ** 2).astype(int), -1
    )
    if universal:
        task[np.diff(session, prepend=-1) > 0] = sizes.argmax()
    lengths = np.where(task < 0, 1, sizes[task])
    piece = np.repeat(np.arange(len(task)), lengths)
    place = np.arange(len(piece)) - (np.cumsum(lengths) - lengths)[piece]
    place = place[np.argsort(piece + random.random(len(piece)), kind="stable")]
    stray = (operations * random.random(len(piece)) ** 3).astype(int)
    copies = random.geometric(0.9, len(piece))
    codes = np.repeat(np.where(task[piece] < 0, stray, steps[task[piece], place]), copies)
    session = np.repeat(session[piece], copies)
    user = random.integers(max(sessions // 8, 1), size=sessions)[session]
    seconds = random.integers(120 * 86_400, size=sessions)[session] + np.arange(len(session))
    seconds -= np.searchsorted(session, session)
    names = pl.Series(["".join(chr(97 + int(digit)) for digit in str(code)) for code in range(operations)])
    return pl.DataFrame(
        {
            "session": session,
            "user": user,
            "time": (START + seconds).astype("datetime64[ms]"),
            "event": "Ticket " + names.gather(codes),
            "plan": pl.Series(["free", "team"]).gather(user % 2),
        }
    )


def visual_studio() -> pl.DataFrame:
    log = taskmine.read(VISUAL_STUDIO, user="developer_id", operation="message", drop="View.OnChange*")
    session = np.repeat(np.arange(len(log)), log.lengths)
    return pl.DataFrame(
        {
            "session": session,
            "user": log.users.gather(session),
            "time": log.times.astype("datetime64[us]"),
            "event": pl.Series(log.operations).gather(log.events),
            "plan": pl.Series(["free", "team"]).gather(log.users.rank("dense").gather(session) % 2),
        }
    )


LOGS: dict[str, Callable[[], pl.DataFrame]] = {
    "tiny": lambda: help_desk(60, operations=400),
    "visual-studio": visual_studio,
    "100k-sessions": lambda: help_desk(100_000),
    "1m-sessions": lambda: help_desk(1_000_000),
    "50k-operations": lambda: help_desk(100_000, operations=50_000),
    "one-session": lambda: help_desk(1, pieces=420_000),
    "universal-pattern": lambda: help_desk(200_000, universal=True),
}


def write(name: str, folder: Path) -> Path:
    path = folder / f"{name}.csv"
    if not path.exists():
        LOGS[name]().write_csv(path)
    return path
