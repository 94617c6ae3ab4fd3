"""Work that would otherwise slow each page's first visit."""

from fastapi import FastAPI

from taskmine.web.templating import environment


def warm_up(app: FastAPI) -> None:
    for name in environment.list_templates():
        environment.get_template(name)
    app.openapi()
