"""Opening the database, and the few statements that every feature needs."""

from collections.abc import Mapping
from typing import Any, TypeVar

from sqlalchemy import URL, Engine, create_engine, event, make_url
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError
from sqlalchemy.orm import Session

from taskmine.errors import InputError, NotFoundError
from taskmine.settings import Settings
from taskmine.store.tables.base import LARGEST_ID, Base

Row = TypeVar("Row", bound=Base)


def connect(settings: Settings) -> Engine:
    settings.make_home()
    # A request holds its connection between thread-pool calls, so a capped pool could deadlock with the threads.
    engine = create_engine(
        _url(settings), pool_size=10, max_overflow=-1, pool_pre_ping=True, hide_parameters=True
    )
    if engine.dialect.name == "sqlite":
        event.listen(engine, "connect", _configure_sqlite)
    return engine


def open_session(engine: Engine) -> Session:
    return Session(engine, expire_on_commit=False)


def fetch(db: Session, table: type[Row], row_id: int) -> Row:
    """The row with this id, unless it is missing or still being written."""
    row = db.get(table, row_id) if 0 < row_id <= LARGEST_ID else None
    if row is None or getattr(row, "staged_by", None):
        raise NotFoundError(f"There is no {table.noun()} {row_id}. It may have been deleted.")
    return row


def upsert(db: Session, table: type[Base], key: Mapping[str, Any], values: Mapping[str, Any]) -> None:
    """Insert or update in one statement, so that a double click stores one row. `key` must be unique."""
    insert = sqlite.insert if db.get_bind().dialect.name == "sqlite" else postgresql.insert
    statement = insert(table).values(**key, **values)
    db.execute(statement.on_conflict_do_update(index_elements=list(key), set_=dict(values)))


def _url(settings: Settings) -> URL:
    if settings.database_url is None:
        path = settings.home / "taskmine.db"
        path.touch(mode=0o600)  # SQLite gives its side files the same mode.
        return URL.create("sqlite", database=str(path))
    try:
        url = make_url(settings.database_url.get_secret_value())
    except (ArgumentError, ValueError):
        url = URL.create("unreadable")
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise InputError(
            "TASKMINE_DATABASE_URL must look like postgresql://user@host/name or sqlite:///file.db."
        )
    return url


def _configure_sqlite(connection: Any, _record: object) -> None:
    for pragma in ("busy_timeout = 30000", "journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")
