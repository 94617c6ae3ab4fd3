"""Really removing hidden rows, in steps short enough for others to write between them."""

import sqlite3
import time
from collections.abc import Callable

from sqlalchemy import ColumnElement, delete, select
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from taskmine.store.sqlite import GAP_SECONDS, FairConnection
from taskmine.store.tables.base import Base, Staged
from taskmine.store.tables.datasets import LogBlock, LogStrip, StoredLog

PIECES_IN_A_STEP = 24


def remove_staged(db: Session, which: Callable[[type[Staged]], ColumnElement[bool]]) -> bool:
    """Delete the rows that `which` picks from each staged table, with all that hangs on them."""
    for piece in (LogBlock, LogStrip):
        firsts = select(piece.log_id, piece.number).where(piece.number % PIECES_IN_A_STEP == 0).distinct()
        firsts = firsts.join(StoredLog).where(which(StoredLog)).order_by(piece.log_id, piece.number.desc())
        for log_id, number in db.execute(firsts).all():
            db.execute(delete(piece).where(piece.log_id == log_id, piece.number >= number))
            _end_step(db)
    removed = False
    for table in (mapper.class_ for mapper in Base.registry.mappers if issubclass(mapper.class_, Staged)):
        if db.scalar(select(table.staged_by).where(which(table)).limit(1)):
            db.execute(delete(table).where(which(table)), execution_options={"synchronize_session": False})
            _end_step(db)
            removed = True
    db.commit()
    return removed


def give_back_space(db: Session) -> None:
    """Shrink a SQLite file. PostgreSQL vacuums by itself."""
    if isinstance(driver := db.connection().connection.driver_connection, FairConnection):
        try:
            driver.shrink()
        except sqlite3.OperationalError as error:
            raise OperationalError(None, None, error) from error
    db.commit()


def _end_step(db: Session) -> None:
    db.commit()
    time.sleep(GAP_SECONDS)
