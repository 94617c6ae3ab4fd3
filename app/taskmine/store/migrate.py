"""Bringing a database up to this release's format."""

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, Engine, inspect

from taskmine.errors import InputError
from taskmine.settings import RESOURCES
from taskmine.store.database import is_sqlite, take_turn
from taskmine.store.sqlite import WRITE_AHEAD


def migrate(engine: Engine) -> None:
    """All of it or none, and once however many processes start together."""
    with engine.connect() as connection:
        if _is_behind(connection):
            _upgrade(connection)
        if is_sqlite(connection):
            connection.exec_driver_sql(WRITE_AHEAD)


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(RESOURCES / "migrations").replace("%", "%%"))
    return config


def format_of(engine: Engine) -> str | None:
    """None for a database that Taskmine has not set up."""
    with engine.connect() as connection:
        return MigrationContext.configure(connection).get_current_revision()


def _is_behind(connection: Connection) -> bool:
    """Only reads, so that a database that is refused stays untouched."""
    scripts = ScriptDirectory.from_config(alembic_config(connection))
    revision = MigrationContext.configure(connection).get_current_revision()
    if revision and revision not in {script.revision for script in scripts.walk_revisions()}:
        raise InputError(
            f"This data is in format {revision}, from a newer release of Taskmine. This release reads up to "
            f"format {scripts.get_current_head()}. Nothing was changed: upgrade Taskmine."
        )
    return revision != scripts.get_current_head()


def _upgrade(connection: Connection) -> None:
    if is_sqlite(connection):
        if not inspect(connection).get_table_names():
            connection.exec_driver_sql("PRAGMA auto_vacuum = INCREMENTAL")  # So that deleting frees disk.
        # SQLite alters a table by copying and dropping it, and the drop would cascade.
        connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
    try:
        take_turn(connection)
        command.upgrade(alembic_config(connection), "head")
        connection.commit()
    finally:
        connection.rollback()
        if is_sqlite(connection):
            connection.exec_driver_sql("PRAGMA foreign_keys = ON")
