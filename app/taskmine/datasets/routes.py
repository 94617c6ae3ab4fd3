from taskmine.datasets import api, deletion, import_api, import_pages, pages

ROUTERS = [import_pages.router, pages.router, import_api.router, api.router, deletion.pages, deletion.api]
