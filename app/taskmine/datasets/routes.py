from taskmine.datasets import api, import_api, import_pages, pages

ROUTERS = [import_pages.router, pages.router, import_api.router, api.router]
