from taskmine.datasets import api, import_routes, pages

ROUTERS = [import_routes.pages, import_routes.api, pages.router, api.router]
