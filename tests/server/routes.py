"""The app's own table of routes, so that a new route is tested without anybody remembering to."""

import re

from fastapi.routing import iter_route_contexts

from tests.fixtures.furnished import HOSTILE, hostile_log_csv

# What some routes cannot do without. The others ignore it.
QUERY = {"start": 0, "stop": 3, "place": "after", "ready": 0}


def routes_of(site):
    """Each method and path, as in ("GET", "/runs/{run_id}")."""
    contexts = list(iter_route_contexts(site.app.routes))
    assert [each.path for each in contexts if not each.methods] == ["/static"], "A mount hides its routes."
    return [(method, each.path) for each in contexts for method in sorted(each.methods or ())]


def new_upload(site):
    return site.owner.post("/api/v1/uploads", files={"files": (HOSTILE, hostile_log_csv())}).json()["id"]


def addresses(site, path, **values):
    """The path filled in for a furnished site: once, or once for each choice that its parameters list."""
    declared = site.app.openapi()["paths"].get(path, {}).get("get", {}).get("parameters", [])
    choices = {each["name"]: each["schema"].get("enum") for each in declared}
    filled = [path]
    for name in re.findall(r"{(\w+)}", path):
        options = choices.get(name) or [values.get(name, 1)]
        filled = [each.replace(f"{{{name}}}", str(option)) for each in filled for option in options]
    return filled
