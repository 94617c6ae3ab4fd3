from taskmine.accounts import api, pages, signin

ROUTERS = [
    signin.open_pages,
    signin.pages,
    pages.for_analysts,
    pages.for_the_owner,
    api.for_anybody,
    api.for_analysts,
    api.for_the_owner,
]
