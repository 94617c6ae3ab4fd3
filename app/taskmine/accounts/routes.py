from taskmine.accounts import signin

ROUTERS = [signin.open_pages, signin.pages]
