import sqlite3
import subprocess
import sys

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import event, inspect, text

from taskmine.cli.database import open_database
from taskmine.errors import InputError
from taskmine.store.database import connect
from taskmine.store.migrate import migrate
from taskmine.store.tables.base import Base
from tests.fixtures.app import settings_for
from tests.fixtures.browser import environment_for

# Each process gets ready, waits for a line on its input, and then says whether it made the tables.
RACER = """
from sqlalchemy import event
from taskmine.accounts.service import owner
from taskmine.settings import Settings
from taskmine.store.database import connect, open_session
from taskmine.store.migrate import migrate

engine, statements = connect(Settings()), []
event.listen(engine, "before_cursor_execute", lambda _, __, statement, *rest: statements.append(statement))
print("ready", flush=True)
input()
migrate(engine)
print(sum("CREATE TABLE people" in each for each in statements), owner(open_session(engine)).id)
"""


@pytest.fixture
def empty(tmp_path, new_database):
    return settings_for(tmp_path / "home", new_database(migrated=False))


def test_the_migrations_build_what_the_models_declare(empty):
    with open_database(empty).connect() as connection:
        context = MigrationContext.configure(connection, opts={"compare_server_default": True})
        assert compare_metadata(context, Base.metadata) == []
        for table in Base.metadata.sorted_tables:  # Alembic does not compare primary keys.
            key = inspect(connection).get_pk_constraint(table.name)["constrained_columns"]
            assert key == [column.name for column in table.primary_key]


def test_processes_that_start_together_migrate_once_and_make_one_owner(empty):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [sys.executable, "-c", RACER]
    racers = [subprocess.Popen(command, env=environment_for(empty), **pipes) for _ in range(2)]
    assert [racer.stdout.readline() for racer in racers] == ["ready\n"] * 2
    for racer in racers:
        print(file=racer.stdin, flush=True)
    assert sorted(racer.communicate(timeout=120)[0] for racer in racers) == ["0 1\n", "1 1\n"]


def test_a_migration_that_breaks_off_leaves_nothing(empty):
    def break_off(_connection, _cursor, statement, *_):
        if "CREATE TABLE runs" in statement:
            raise RuntimeError

    engine = connect(empty)
    event.listen(engine, "before_cursor_execute", break_off)
    with pytest.raises(RuntimeError):
        migrate(engine)
    assert inspect(engine).get_table_names() == []
    assert "runs" in inspect(open_database(empty)).get_table_names()


def test_a_database_from_a_newer_release_is_refused(app_settings):
    engine = open_database(app_settings)
    with engine.begin() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(InputError, match="format 9999, from a newer release"):
        open_database(app_settings)
    with engine.connect() as connection:
        assert connection.scalar(text("SELECT version_num FROM alembic_version")) == "9999"


def test_a_refused_file_keeps_every_byte(tmp_path):
    file = tmp_path / "taskmine.db"
    connection = sqlite3.connect(file)
    connection.executescript("CREATE TABLE alembic_version AS SELECT '9999' AS version_num")
    connection.close()
    before = file.read_bytes(), file.stat().st_mtime_ns
    with pytest.raises(InputError, match="newer release"):
        open_database(settings_for(tmp_path))
    assert (file.read_bytes(), file.stat().st_mtime_ns) == before
