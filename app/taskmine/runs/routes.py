from taskmine.runs import api, pages, pattern_api, pattern_pages

ROUTERS = [pages.router, pattern_pages.router, api.router, pattern_api.router]
