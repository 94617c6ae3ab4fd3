from taskmine.insights import api, pages, segment_pages

ROUTERS = [pages.router, segment_pages.router, api.router]
