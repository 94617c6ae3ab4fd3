from taskmine.runs import api, cleaning_routes, pages, pattern_api, pattern_pages

ROUTERS = [
    pages.router,
    pattern_pages.router,
    api.router,
    pattern_api.router,
    cleaning_routes.pages,
    cleaning_routes.api,
]
