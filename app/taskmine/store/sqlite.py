"""SQLite's one writer, shared fairly.

Left alone, a waiting writer sleeps for up to 100 ms between tries, and can miss every gap that an import
leaves. Here a process's threads queue on a lock, and the first of them looks for a gap every millisecond.
"""

import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any

from sqlalchemy import Engine, event

PATIENCE_SECONDS = 30
GAP_SECONDS = 0.002  # Between the steps of long work, for a waiting writer to get in.
BEGIN_WRITING = "BEGIN IMMEDIATE"
WRITE_AHEAD = "PRAGMA journal_mode = WAL"

_PAGES_IN_A_STEP = 500
_WRITES = re.compile(r"\s*(INSERT|UPDATE|DELETE|CREATE|ALTER|DROP|SAVEPOINT)", re.IGNORECASE)
_PRAGMAS = (
    "synchronous = FULL",  # A commit outlasts a power cut.
    "foreign_keys = ON",
    "secure_delete = ON",  # Deleted rows are overwritten.
    "journal_size_limit = 16000000",
)


class FairConnection(sqlite3.Connection):
    turn: Lock  # One for all of an engine's connections.
    _has_turn = False

    def begin_writing(self) -> None:
        if self.in_transaction:
            return
        self._has_turn = self._has_turn or self.turn.acquire(timeout=PATIENCE_SECONDS)
        if not self._has_turn:
            raise sqlite3.OperationalError("database is locked")
        try:
            self.execute_when_free(BEGIN_WRITING)
        finally:
            self._pass_turn()

    def execute_when_free(self, statement: str) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        with self._never_waiting():
            while True:
                try:
                    self.execute(statement)
                    return
                except sqlite3.OperationalError as error:
                    busy = error.sqlite_errorcode in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_BUSY_RECOVERY)
                    if not busy or time.monotonic() > deadline:
                        raise
                time.sleep(0.001)

    def shrink(self) -> None:
        """Give free pages back to the disk, and empty the side file that holds old ones."""
        for _ in range(0, self.execute("PRAGMA freelist_count").fetchone()[0], _PAGES_IN_A_STEP):
            self.begin_writing()
            for _ in range(_PAGES_IN_A_STEP):  # Python's driver stops this pragma after one page.
                self.execute("PRAGMA incremental_vacuum(1)").close()
            self.commit()
            time.sleep(GAP_SECONDS)
        with self._never_waiting():  # Waiting for a long reader would hold up every writer.
            for _ in range(100):
                if not self.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                    return
                time.sleep(0.02)

    def commit(self) -> None:
        try:
            super().commit()
        finally:
            self._pass_turn()

    def rollback(self) -> None:
        try:
            super().rollback()
        finally:
            self._pass_turn()

    def close(self) -> None:
        super().close()
        self._give_up_turn()

    @contextmanager
    def _never_waiting(self) -> Iterator[None]:
        self.execute("PRAGMA busy_timeout = 0")
        try:
            yield
        finally:
            self.execute(f"PRAGMA busy_timeout = {PATIENCE_SECONDS * 1000}")

    def _pass_turn(self) -> None:
        if not self.in_transaction:
            self._give_up_turn()

    def _give_up_turn(self) -> None:
        if self._has_turn:
            self._has_turn = False
            self.turn.release()


CONNECT_ARGUMENTS = {"factory": FairConnection, "timeout": PATIENCE_SECONDS}


def configure(engine: Engine) -> None:
    turn = Lock()

    def on_connect(connection: FairConnection, _record: object) -> None:
        connection.turn = turn
        for pragma in _PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")

    def before_statement(cursor: Any, statement: str, *_: object) -> bool:
        """True if that leaves nothing to execute."""
        if statement == WRITE_AHEAD:  # SQLite would not wait for the lock that this needs.
            cursor.connection.execute_when_free(statement)
        elif statement == BEGIN_WRITING or _WRITES.match(statement):
            cursor.connection.begin_writing()
        return statement in (WRITE_AHEAD, BEGIN_WRITING)

    event.listen(engine, "connect", on_connect)
    for name in ("do_execute", "do_executemany", "do_execute_no_params"):
        event.listen(engine, name, before_statement)
