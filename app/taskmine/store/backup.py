"""A backup is a zip of a SQLite database and the uploads that jobs have yet to read.

Being a database, an old backup is brought up to date by the same migrations as any other.
"""

import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection, Engine, LargeBinary, insert, select
from sqlalchemy.exc import DatabaseError

from taskmine.errors import InputError
from taskmine.progress import Progress, part
from taskmine.settings import Settings
from taskmine.store.database import connect_to_file, is_sqlite
from taskmine.store.migrate import format_of, migrate
from taskmine.store.outages import outage
from taskmine.store.tables.base import Base
from taskmine.store.tables.jobs import ACTIVE, Job

DATABASE, UPLOADS = "taskmine.db", "uploads"


def write_backup(engine: Engine, settings: Settings, file: Path, progress: Progress) -> dict[str, int]:
    """Returns the number of rows in each table. The file appears whole or not at all."""
    if not file.parent.is_dir():
        raise InputError(f"There is no folder {file.parent}.")
    if file.exists() and not zipfile.is_zipfile(file):  # It could be the database itself.
        raise InputError(f"{file} is not a backup, so it is not replaced. Name a new file.")
    with TemporaryDirectory(prefix=".taskmine-", dir=file.parent) as folder:
        draft, copy = Path(folder) / "draft", Path(folder) / DATABASE
        draft.touch(mode=0o600)
        with draft.open("wb") as output:
            with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                with _migrated(copy) as target, _snapshot(engine, settings, archive) as source:
                    counts = copy_tables(source, target, part(progress, 0, 0.6))
                    target.commit()
                progress("Compressing", 0.6)
                archive.write(copy, DATABASE)
            output.flush()
            os.fsync(output.fileno())
        draft.replace(file)
    return counts


@contextmanager
def opened_backup(file: Path, settings: Settings) -> Iterator[tuple[Connection, Path]]:
    """A backup's database, checked and in today's format, and the folder of its uploads."""
    # Under uploads/, so that the sweeper removes it should this process be killed.
    with TemporaryDirectory(prefix="restoring-", dir=settings.uploads) as folder:
        if not _unpack(file, Path(folder)):
            raise InputError(f"{file} is not a Taskmine backup, or is damaged. Nothing was changed.")
        with _migrated(Path(folder) / DATABASE) as source:
            yield source, Path(folder) / UPLOADS


def copy_tables(source: Connection, target: Connection, progress: Progress) -> dict[str, int]:
    counts = dict.fromkeys(Base.metadata.tables, 0)
    for number, table in enumerate(Base.metadata.sorted_tables):
        progress(f"Copying {table.name}", number / len(counts))
        step = 32 if any(isinstance(column.type, LargeBinary) for column in table.columns) else 2_000
        query = select(table).order_by(*table.primary_key).execution_options(yield_per=step)
        for rows in source.execute(query).mappings().partitions(step):
            target.execute(insert(table), [dict(row) for row in rows])
            counts[table.name] += len(rows)
    return counts


def _unpack(file: Path, folder: Path) -> bool:
    """False for anything but a backup. Migrating any other database would make an empty backup of it."""
    engine = connect_to_file(folder / DATABASE)
    try:
        with zipfile.ZipFile(file) as archive:
            archive.extractall(folder)
        return format_of(engine) is not None
    except DatabaseError as error:
        if outage(error):
            raise
        return False
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
        return False
    finally:
        engine.dispose()


@contextmanager
def _migrated(path: Path) -> Iterator[Connection]:
    engine = connect_to_file(path)
    try:
        migrate(engine)
        with engine.connect() as connection:
            # One writer and no readers: a write-ahead log would only write everything twice.
            connection.exec_driver_sql("PRAGMA journal_mode = DELETE").close()
            yield connection
    finally:
        engine.dispose()


@contextmanager
def _snapshot(engine: Engine, settings: Settings, archive: zipfile.ZipFile) -> Iterator[Connection]:
    """The database at one moment, at which the archive holds every upload that is still needed."""
    needed = select(Job.upload).where(Job.status.in_(ACTIVE), Job.upload.is_not(None))
    saved: set[str | None] = set()
    while True:
        with engine.connect() as source:
            if is_sqlite(source):
                source.exec_driver_sql("BEGIN")
            else:
                source.execution_options(isolation_level="REPEATABLE READ")
            missing = set(source.scalars(needed)) - saved
            # An upload goes when its job ends. If one did so just now, a later moment will not need it.
            whole = [_add_upload(archive, settings, str(name)) for name in missing]
            saved |= missing
            if all(whole):
                yield source
                return


def _add_upload(archive: zipfile.ZipFile, settings: Settings, name: str) -> bool:
    with suppress(FileNotFoundError):
        for path in sorted((settings.uploads / name).rglob("*")):
            archive.write(path, f"{UPLOADS}/{path.relative_to(settings.uploads).as_posix()}")
        return (settings.uploads / name).exists()
    return False
