from taskmine.studies import api, pages, rating_api, rating_pages, results_pages

ROUTERS = [
    pages.router,
    results_pages.router,
    rating_pages.router,
    rating_pages.open_pages,
    api.router,
    rating_api.router,
]
