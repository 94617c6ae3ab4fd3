"""Opening the database for a command."""

from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError

from taskmine.errors import InputError
from taskmine.settings import Settings
from taskmine.store.database import connect
from taskmine.store.migrate import migrate


def open_database(settings: Settings) -> Engine:
    engine = connect(settings)
    try:
        migrate(engine)
    except DBAPIError as error:
        raise InputError(f"Cannot open the database: {error.orig}") from None
    return engine
