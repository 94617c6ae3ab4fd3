import errno
import tempfile

import pytest

from taskmine.server.guards import LARGEST_BODY, LARGEST_GUEST_BODY
from tests.fixtures.app import Site, settings_for

PERSON = {"name": "Planted", "role": "analyst"}


@pytest.fixture(scope="module")
def site(tmp_path_factory, new_database):
    home = tmp_path_factory.mktemp("home")
    return Site(settings_for(home, new_database(), public_url="https://tasks.example.com"))


@pytest.mark.parametrize("host", ["localhost:8000", "127.0.0.1", "[::1]:8000", "TASKS.example.com"])
def test_our_own_names_are_answered(site, host):
    assert site.owner.get("/api/v1/me", headers={"Host": host}).status_code == 200


@pytest.mark.parametrize(
    "host",
    [
        "rebound.example",
        "localhost.example",
        "x@localhost",
        "localhost/x",
        "localhost:x",
        "localhost:99999",
        "",
    ],
)
def test_other_names_are_refused(site, host):
    for path in ("/api/v1/me", "/datasets"):
        reply = site.owner.get(path, headers={"Host": host})
        assert reply.status_code == 400
        assert "TASKMINE_PUBLIC_URL" in reply.text


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site", "Origin": "http://localhost:9"}, 403),
        ({"Origin": "http://elsewhere.example"}, 403),
        ({"Origin": "http://localhost:9"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-origin", "Origin": "http://localhost"}, 201),
        ({"Origin": "https://tasks.example.com"}, 201),
        ({}, 201),
    ],
)
def test_only_our_own_pages_and_scripts_may_write(site, headers, status):
    before = site.get("/people")["total"]
    assert site.owner.post("/api/v1/people", json=PERSON, headers=headers).status_code == status
    assert site.get("/people")["total"] == before + (status == 201)


@pytest.mark.parametrize("path", ["/datasets", "/nowhere", "/api/v1/me", "/static/icon.svg", "/static/none"])
def test_every_reply_has_a_policy_and_only_static_files_are_kept(site, path):
    for client in (site.owner, site.client()):
        headers = client.get(path).headers
        assert headers["content-security-policy"].startswith("default-src 'none';")
        assert "unsafe" not in headers["content-security-policy"]
        assert headers["x-content-type-options"] == "nosniff"
        assert (headers["cache-control"] == "no-store") == (path != "/static/icon.svg")


def test_the_open_addresses_open_nothing_else(site):
    outsider = site.client()
    assert outsider.get("/healthz").json() == {"status": "ok"}
    assert outsider.get("/healthz-and-more").status_code == 401
    for path in ("/static/%2e%2e/pyproject.toml", "/signin/%2e%2e/datasets", "/static/%00"):
        assert outsider.get(path).status_code in (401, 404)


@pytest.mark.parametrize("announced", [True, False])
def test_a_body_past_the_limit_is_refused_in_the_usual_shape(site, announced):
    for client, limit in ((site.owner, LARGEST_BODY), (site.person("rater"), LARGEST_GUEST_BODY)):
        body = b" " * (limit + 1)
        headers = {"Content-Type": "application/json"}
        reply = client.post("/api/v1/runs", content=body if announced else iter([body]), headers=headers)
        assert reply.status_code == reply.json()["error"]["status"] == 413


def test_only_analysts_can_make_the_server_take_a_big_upload(site):
    files = {"files": ("log.csv", b"x" * (LARGEST_BODY + 1))}
    assert site.client().post("/api/v1/datasets", files=files).status_code == 401
    assert site.client().post("/signin/x", files=files).status_code == 413
    assert site.person("rater").post("/api/v1/datasets", files=files).status_code == 413
    assert list(site.settings.uploads.iterdir()) == []
    assert site.person("analyst").post("/api/v1/datasets", files=files).status_code == 202


def test_a_disk_that_fills_during_an_upload_is_named(site, monkeypatch):
    def no_room(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tempfile, "TemporaryFile", no_room)
    reply = site.owner.post("/api/v1/datasets", files={"files": ("log.csv", b"x" * 3_000_000)})
    assert reply.status_code == 503
    assert "disk is full" in reply.json()["error"]["message"]


def test_an_error_suits_whoever_asked(site):
    assert site.owner.get("/api/v1/datasets/404").json() == {
        "error": {"status": 404, "message": "There is no dataset 404. It may have been deleted."}
    }
    assert "<h1>Not found</h1>" in site.owner.get("/datasets/404").text
    assert site.owner.get("/datasets/404", headers={"HX-Request": "true"}).headers["HX-Retarget"] == "#alert"
