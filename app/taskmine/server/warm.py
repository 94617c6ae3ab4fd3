"""Work that would otherwise slow each page's first visit."""

import gc

from fastapi import FastAPI

from taskmine.web.templating import environment


def warm_up(app: FastAPI) -> None:
    for name in environment.list_templates():
        environment.get_template(name)
    app.openapi()
    # A collection that walks the libraries and the app stalls a page for a tenth of a second.
    gc.collect()
    gc.freeze()
    gc.set_threshold(5_000)
