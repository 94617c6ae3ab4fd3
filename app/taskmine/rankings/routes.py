from taskmine.rankings import api, pages

ROUTERS = [pages.router, api.router]
