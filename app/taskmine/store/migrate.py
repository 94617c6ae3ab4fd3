"""Bringing a database up to this release's format."""

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection, Engine

from taskmine.settings import RESOURCES


def migrate(engine: Engine) -> None:
    with engine.begin() as connection:
        command.upgrade(alembic_config(connection), "head")


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(RESOURCES / "migrations").replace("%", "%%"))
    return config
