"""Opening the database for a command."""

import logging
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError

from taskmine.errors import InputError
from taskmine.settings import Settings
from taskmine.store.database import connect
from taskmine.store.migrate import format_of, migrate
from taskmine.store.outages import DISK_FULL, outage


def open_database(settings: Settings, *, create: bool = True) -> Engine:
    engine = connect(settings)
    if not create and format_of(engine) is None:
        engine.dispose()
        raise InputError(
            f"There is no data in {settings.place}. Check TASKMINE_HOME and TASKMINE_DATABASE_URL."
        )
    migrate(engine)
    return engine


@contextmanager
def opened_database(settings: Settings, *, create: bool = True) -> Iterator[Engine]:
    """For the length of a command, which tells of a failing disk or database in a sentence."""
    try:
        engine = open_database(settings, create=create)
        try:
            yield engine
        finally:
            engine.dispose()
    except (DBAPIError, OSError) as error:
        if outage(error) == DISK_FULL:
            raise InputError(DISK_FULL) from None
        if isinstance(error, DBAPIError):
            raise InputError(f"Cannot use the database: {str(error.orig).strip()}") from None
        raise InputError(f"Cannot use {error.filename or 'a file'}: {error.strerror or error}.") from None


def run_as_service() -> None:
    """Log with times, and end on SIGTERM as tidily as on Ctrl-C."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
