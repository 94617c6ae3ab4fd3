"""Names full of markup, formulas and control characters, followed through every page and export."""

import csv
import io
import re
from collections import Counter, deque
from html.parser import HTMLParser
from urllib.parse import parse_qsl, urljoin, urlsplit

from tests.fixtures.furnished import CONTROLS, CONTROLS_AS_READ, FORMULA, HOSTILE, MARKUP
from tests.server.routes import QUERY, addresses, new_upload, routes_of

CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.names, self.links, self.fields, self.text = set(), [], set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.names.update([tag, *dict(attributes)])
        if "hx-include" not in dict(attributes):  # Such a link is whole only with its form's fields.
            links = (value for name, value in attributes if name in ("href", "hx-get"))
            self.links += [link for link in links if link and not link.startswith("#")]
        if tag == "input" and dict(attributes).get("type", "text") in ("text", "search"):
            self.fields.add(dict(attributes).get("name"))

    def handle_data(self, data):
        self.text += data


def faults_in(reply):
    kind = reply.headers.get("content-type", "")
    if "x-pwned" in reply.headers:
        yield "a header was added"
    if kind.startswith(("text/html", "image/svg", "text/csv")) and CONTROL_CHARACTER.search(reply.text):
        yield "a control character got through"
    if kind.startswith(("text/html", "image/svg")):
        page = Page(reply.text)
        if any("pwned" in name for name in page.names):
            yield "markup got through"
        if "</textarea>1337" in page.text:
            yield "text was run as a template"
        if "&lt;pwned" in page.text:
            yield "text was escaped twice"
    elif kind.startswith("text/csv"):
        for separator in ",;":
            cells = (
                cell
                for row in csv.reader(io.StringIO(reply.text, newline=""), delimiter=separator)
                for cell in row
            )
            if any(re.match(r"\s*[=+@-]pwned", cell) for cell in cells):
                yield "a formula got through"
    elif kind.startswith("application/json"):
        reply.json()


def settled(site, address):
    """The reply once any job that it started has run."""
    reply = site.owner.get(address)
    if reply.status_code == 202 or "<progress" in reply.text:
        site.work()
        reply = site.owner.get(address)
    return reply


def traits_of(address):
    """A link is followed only if it has a trait that none before it had."""
    parts = urlsplit(address)
    query, path = dict(parse_qsl(parts.query)), re.sub(r"\d+", "N", parts.path)
    hostile = {f"hostile {key}" for key in query if query[key] == HOSTILE + CONTROLS}
    return {(path, trait) for trait in ("", *query, *hostile, query.get("method"))}


def test_hostile_names_stay_text_on_every_page_and_in_every_export(furnished):
    site, upload = furnished, new_upload(furnished)
    paths = [path for method, path in routes_of(site) if method == "GET" and "{secret}" not in path]
    starts = [address for path in paths for address in addresses(site, path, upload_id=upload)]
    query = str(site.owner.build_request("GET", "/", params=QUERY).url.query, "ascii")
    shared_link = site.owner.post("/api/v1/studies/1/shared-link").json()["link"]
    waiting = deque((f"{each}?{query}", False) for each in starts)
    seen, faults, shown = set(), [], Counter()
    faults += faults_in(site.client().get(shared_link))
    while waiting:
        address, is_linked = waiting.popleft()
        reply = settled(site, address)
        if reply.status_code >= (400 if is_linked else 500):
            faults.append(f"{address}: {reply.status_code}")
        faults += [f"{address}: {fault}" for fault in faults_in(reply)]
        kind = reply.headers.get("content-type", "").partition(";")[0]
        page = Page(reply.text if kind == "text/html" else "")
        shown[kind] += MARKUP in page.text if kind == "text/html" else "pwned(1)" in reply.text
        links = [(urljoin(str(reply.url), link).partition("#")[0], True) for link in page.links]
        typed = [
            (str(reply.url.copy_set_param(name, HOSTILE + CONTROLS)), False) for name in page.fields if name
        ]
        for link, must_work in [*links, *typed]:
            is_ours = link.startswith("http://localhost/") and "/static/" not in link
            if is_ours and (traits := traits_of(link)) - seen:
                seen |= traits
                waiting.append((link, must_work))
    assert faults == []
    assert shown["text/html"] > 50 and shown["text/csv"] > 5 and shown["application/json"] > 30


def test_rest_gives_hostile_names_back_as_they_came(furnished):
    names = {each["name"] for each in furnished.get("/datasets/1/operations", limit=1000)["items"]}
    assert {MARKUP, FORMULA, CONTROLS_AS_READ} <= names
    for name in (MARKUP, FORMULA, CONTROLS_AS_READ):
        assert furnished.get("/datasets/1/sessions", operation=name)["total"] > 0
