"""Run by Alembic, on the connection that taskmine.store.migrate hands it."""

from alembic import context
from sqlalchemy import TypeDecorator

from taskmine.store.tables.base import Base


def render_item(kind: str, item: object, _context: object) -> str | bool:
    """Migrations name plain column types, so that they never depend on the app's code."""
    return f"sa.{item.impl!r}" if kind == "type" and isinstance(item, TypeDecorator) else False


context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=Base.metadata,
    render_as_batch=True,
    render_item=render_item,
)
with context.begin_transaction():
    context.run_migrations()
