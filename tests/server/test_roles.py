"""Every route, as each role and as an outsider. A route that is not listed here must be for analysts."""

import re

from tests.server.routes import QUERY, addresses, routes_of

FOR_OUTSIDERS = r"GET /healthz|(GET|POST) /(signin|join)/{secret}"
FOR_RATERS_OF_THE_STUDY = (
    r"(GET|POST) /studies/{study_id}/rate(/.*)?|(GET|PUT) /api/v1/studies/{study_id}/(assignment|questions.*)"
)
FOR_ANY_RATER = r"GET (/|/rate|/api/v1/me|/api/v1/assignments)|POST /signout"
FOR_THE_OWNER = r"(POST|DELETE) (/api/v1)?/people.*"

ADMITTED = "admitted"


def expected(route, who):
    if re.fullmatch(FOR_OUTSIDERS, route):
        return ADMITTED if "healthz" in route else 401  # The secret that is sent is no link's.
    if who in ("outsider", "revoked analyst"):
        return 401
    if re.fullmatch(FOR_RATERS_OF_THE_STUDY, route):
        return 404 if who == "other rater" else ADMITTED
    if re.fullmatch(FOR_ANY_RATER, route) or who == "owner":
        return ADMITTED
    return ADMITTED if who == "analyst" and not re.fullmatch(FOR_THE_OWNER, route) else 403


def test_every_route_admits_exactly_those_it_is_for(furnished):
    site = furnished

    def token_of(person):
        return site.owner.post("/api/v1/tokens", json={"label": "x", "person_id": person}).json()["secret"]

    cast = {
        "outsider": site.client(),
        "revoked analyst": site.client(token_of(3)),
        "other rater": site.person("rater"),
        "rater": site.client(token_of(2)),
        "analyst": site.person("analyst"),
        "owner": site.owner,
    }
    site.owner.delete("/api/v1/people/3")
    routes, wrong = routes_of(site), []
    for method, path in routes:
        route = f"{method} {path}"
        for who, client in cast.items():
            wanted = expected(route, who)
            # Those who may write are sent to things that do not exist, so that the site stays as it is.
            spared = method != "GET" and wanted == ADMITTED and who != "rater"
            address = re.sub(r"{\w+}", "999999", path) if spared else addresses(site, path)[0]
            reply = client.request(method, address, params=QUERY, follow_redirects=False)
            refusals = (401, 403, 404) if who == "rater" else (401, 403)
            got = reply.status_code if reply.status_code in (*refusals, wanted, 500, 503) else ADMITTED
            if got != wanted:
                wrong.append(f"{route} as {who}: {got}, not {wanted}")
    assert len(routes) > 100
    assert wrong == []
