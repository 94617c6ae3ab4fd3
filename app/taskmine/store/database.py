"""Opening the database, and the few statements that every feature needs."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import (
    URL,
    Connection,
    Engine,
    Select,
    bindparam,
    create_engine,
    event,
    func,
    insert,
    make_url,
    select,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError
from sqlalchemy.orm import Session

from taskmine.errors import InputError, NotFoundError
from taskmine.settings import Settings
from taskmine.store import sqlite as sqlite_writer
from taskmine.store.tables.base import LARGEST_ID, Base

# Requests beyond this many wait their turn, well short of PostgreSQL's usual 100 connections.
REQUESTS_AT_ONCE = 24
TRANSACTION_BYTES = 2_000_000  # Small enough that a rating never waits long for SQLite's one writer.

# The pool has no cap of its own: a request holds its connection between threads, so a cap could deadlock.
_ENGINE_OPTIONS: dict[str, Any] = {"pool_size": 32, "max_overflow": -1, "hide_parameters": True}
_POSTGRESQL_DEFAULTS = {"connect_timeout": "5", "tcp_user_timeout": "20000", "client_encoding": "utf8"}
_TURN_KEY = int.from_bytes(b"taskmine")

Row = TypeVar("Row", bound=Base)
Value = TypeVar("Value")


def connect(settings: Settings) -> Engine:
    settings.make_home()
    if settings.database_url is None:
        return connect_to_file(settings.database_file)
    try:
        url = make_url(settings.database_url.get_secret_value())
    except (ArgumentError, ValueError):
        url = URL.create("unreadable")
    if url.get_backend_name() in ("postgres", "postgresql"):
        with suppress(ArgumentError):
            return _connect_to_postgresql(url)
    if url.get_backend_name() == "sqlite" and url.database and url.database != ":memory:":
        return connect_to_file(Path(url.database))
    raise InputError("TASKMINE_DATABASE_URL must look like postgresql://user@host/name or sqlite:///file.db.")


def connect_to_file(path: Path) -> Engine:
    with suppress(FileExistsError):
        path.touch(mode=0o600, exist_ok=False)  # SQLite gives its side files the same mode.
    url = URL.create("sqlite", database=str(path))
    engine = create_engine(url, connect_args=sqlite_writer.CONNECT_ARGUMENTS, **_ENGINE_OPTIONS)
    sqlite_writer.configure(engine)
    return engine


class _Session(Session):
    """Its `info` holds what the current transaction has read."""


event.listen(_Session, "after_transaction_end", lambda db, _: db.info.clear())


def open_session(engine: Engine) -> Session:
    return _Session(engine, expire_on_commit=False)


def is_sqlite(database: Engine | Connection) -> bool:
    return database.dialect.name == "sqlite"


def take_turn(connection: Connection) -> None:
    """Keep out everybody else who calls this, in any process, until the transaction ends."""
    if is_sqlite(connection):
        connection.exec_driver_sql(sqlite_writer.BEGIN_WRITING)
    else:
        connection.execute(select(func.pg_advisory_xact_lock(_TURN_KEY)))


def fetch(db: Session, table: type[Row], row_id: int) -> Row:
    """The row with this id, unless it is missing or still being written."""
    row: Row | None = None
    if 0 < row_id <= LARGEST_ID:
        row = db.scalars(by_id(table), {"id": row_id}).unique().one_or_none()
    if row is None or getattr(row, "staged_by", None):
        raise NotFoundError(f"There is no {table.noun()} {row_id}. It may have been deleted.")
    db.info[table, row_id] = row  # The session holds rows weakly, and would load this one again.
    return row


@cache
def by_id(table: type[Base]) -> Select[Any]:
    """Building a statement takes longer than running it, so those that most pages run are built once."""
    return select(table).filter_by(id=bindparam("id")).options(*table.companions())


def upsert(db: Session, table: type[Base], key: Mapping[str, Any], values: Mapping[str, Any]) -> None:
    """Insert or update in one statement, so that a double click stores one row. `key` must be unique."""
    dialect = sqlite if is_sqlite(db.get_bind()) else postgresql
    statement = dialect.insert(table).values(**key, **values)
    db.execute(statement.on_conflict_do_update(index_elements=list(key), set_=dict(values)))


def insert_in_steps(db: Session, table: type[Base], rows: Iterable[dict[str, Any]]) -> None:
    """Insert in short transactions, preparing each before the write lock is taken."""
    batch: list[dict[str, Any]] = []
    size = 0
    for row in rows:
        batch.append(row)
        size += 1_000 + sum(len(value) for value in row.values() if isinstance(value, bytes))
        if size >= TRANSACTION_BYTES:
            db.execute(insert(table), batch)
            db.commit()
            batch, size = [], 0
    if batch:
        db.execute(insert(table), batch)
    db.commit()


def once_a_transaction(db: Session, key: Hashable, read: Callable[[], Value]) -> Value:
    """`read()`, or what it gave before, unless there has been a commit or a rollback since."""
    if key not in db.info:
        db.info[key] = read()
    value: Value = db.info[key]
    return value


def _connect_to_postgresql(url: URL) -> Engine:
    # The rest of such a password would be looked up, and shown, as a host.
    if "@" in f"{url.host}{url.database}":
        raise InputError("TASKMINE_DATABASE_URL: write an @ in the password as %40, or set PGPASSWORD.")
    url = url.set(drivername="postgresql+psycopg", query={**_POSTGRESQL_DEFAULTS, **url.query})
    engine = create_engine(url, pool_pre_ping=True, **_ENGINE_OPTIONS)

    def on_connect(connection: Any, _record: object) -> None:
        connection.execute("SET lock_timeout = '30s'")  # As on SQLite: an error, not an endless wait.
        connection.commit()

    event.listen(engine, "connect", on_connect)
    return engine
