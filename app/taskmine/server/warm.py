"""Work that would otherwise slow each page's first visit."""

import asyncio
import gc
import sys
from contextlib import suppress

import polars as pl
from fastapi import FastAPI
from sqlalchemy import Engine, Integer
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import make_transient_to_detached
from sqlalchemy.orm.exc import ObjectDeletedError
from starlette.concurrency import run_in_threadpool

from taskmine.mining.evidence import windows
from taskmine.store.database import by_id, open_session
from taskmine.store.packing import pack, unpack
from taskmine.store.tables.base import Base
from taskmine.web.templating import environment


def warm_up(app: FastAPI) -> None:
    with suppress(SQLAlchemyError):  # A request will meet the same trouble, and say so.
        _compile_loaders(app.state.engine)
    for name in environment.list_templates():
        environment.get_template(name)
    app.openapi()
    # These load modules on first use.
    windows([0], [0])
    asyncio.run(run_in_threadpool(_start_polars))
    _spare_modules_from_collections()


def _spare_modules_from_collections() -> None:
    """A collection that walks the libraries stalls a page for a tenth of a second. Some are loaded later."""
    frozen = 0

    def freeze_new_modules(phase: str, _: object) -> None:
        nonlocal frozen
        if phase == "stop" and len(sys.modules) > frozen:
            frozen = len(sys.modules)
            gc.freeze()

    gc.callbacks.append(freeze_new_modules)
    gc.set_threshold(5_000)
    gc.collect()


def _start_polars() -> None:
    table = unpack(pack(pl.DataFrame({"name": ["b", "a"], "count": [1, 2]}), compressed=True))
    table.filter(pl.col("name").str.contains("a")).sort("count").to_dicts()
    table["count"].to_numpy()


def _compile_loaders(engine: Engine) -> None:
    """Load every part of a row that does not exist, from each table. SQLAlchemy keeps the statements."""
    for mapper in Base.registry.mappers:
        table: type[Base] = mapper.class_
        with open_session(engine) as db:
            db.get(mapper, [_stand_in(each.type) for each in mapper.primary_key])
            if "id" in mapper.columns:
                db.execute(by_id(table), {"id": 0}).close()
            loaded = [each for each in mapper.column_attrs if not each.deferred]
            row = table(**{each.key: _stand_in(each.columns[0].type) for each in loaded})
            make_transient_to_detached(row)
            db.add(row)
            for attribute in mapper.attrs:
                with suppress(ObjectDeletedError):
                    getattr(row, attribute.key)


def _stand_in(column_type: object) -> int | str:
    return 0 if isinstance(column_type, Integer) else ""
