"""What all tables share: column types that behave alike on SQLite and PostgreSQL."""

import json
from datetime import UTC, datetime
from typing import Any, ClassVar

from sqlalchemy import DateTime, Dialect, Double, ForeignKey, MetaData, Text, TypeDecorator
from sqlalchemy.orm import DeclarativeBase, Mapped, MappedColumn, mapped_column

LARGEST_ID = 2**31 - 1
# SQLite would otherwise give a deleted row's id, and so its address, to a new row.
FRESH_IDS = {"sqlite_autoincrement": True}


def now() -> datetime:
    return datetime.now(UTC)


class AnyText(TypeDecorator[str]):
    """PostgreSQL's text cannot hold NUL, so both databases store its visible symbol."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return None if value is None else value.replace("\0", "␀").encode(errors="replace").decode()


class JsonText(TypeDecorator[Any]):
    """JSON as plain text, since PostgreSQL's own type refuses some of what SQLite takes."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else json.dumps(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else json.loads(value)


class UtcTime(TypeDecorator[datetime]):
    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return None if value is None else value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return None if value is None else value.replace(tzinfo=UTC)


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        str: AnyText,
        float: Double,
        datetime: UtcTime,
        dict[str, Any]: JsonText,
        list[str]: JsonText,
        list[Any]: JsonText,
    }

    @classmethod
    def noun(cls) -> str:
        return cls.__name__.lower()

    @classmethod
    def companions(cls) -> tuple[Any, ...]:
        """Loader options for the rows that nearly every page of this one needs as well."""
        return ()


class Staged:
    """A big result, written in many short transactions and shown by one last flip.

    Until then it carries its job's lease. If that lease ends first, the worker sweeps the row away.
    """

    staged_by: Mapped[str | None] = mapped_column(index=True)


def belongs_to(target: str, *, primary_key: bool = False, index: bool = True) -> MappedColumn[Any]:
    """A reference to the row that this one is deleted with."""
    return mapped_column(
        ForeignKey(target, ondelete="CASCADE"), primary_key=primary_key, index=index and not primary_key
    )
