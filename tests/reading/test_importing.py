"""Importing through the pages and REST."""

import csv
import io

import pytest

from tests.reading.helpers import json_lines

AMBIGUOUS = "user,action,time\nu,Open,01/02/2026 23:50\nu,Crop,02/02/2026 00:05\n"


def operations(site, dataset_id):
    return [each["operations"] for each in site.get(f"/datasets/{dataset_id}/sessions")["items"]]


def is_untouched(site):
    return site.get("/datasets")["items"] == [] and list(site.settings.uploads.iterdir()) == []


def test_an_upload_is_previewed_and_survives_a_failed_import(site):
    upload = site.owner.post("/api/v1/uploads", files={"files": ("log.csv", AMBIGUOUS)}).json()
    url = f"/api/v1/uploads/{upload['id']}"
    asked = site.owner.post(f"{url}/preview").json()
    assert (asked["option"], asked["roles"]["operation"], asked["sessions"]) == ("day_first", "action", [])
    shown = site.owner.post(f"{url}/preview", json={"day_first": True, "gap": "10m"}).json()
    assert [each["operations"] for each in shown["sessions"]] == [["Open"], ["Crop"]]

    assert "--day-first" in site.finish(site.owner.post(f"{url}/import", json={}))["error"]
    job = site.finish(site.owner.post(f"{url}/import", json={"options": {"day_first": True}}))
    assert operations(site, job["result"]["dataset_id"]) == [["Open", "Crop"]]
    assert site.owner.post(f"{url}/preview").status_code == 404 and not list(site.settings.uploads.iterdir())


def test_a_failed_import_leads_back_to_the_form_with_the_question(site):
    content = "user,action,time\n" + "u,Open,01/02/2026 23:50\n" * 25_000
    page = site.owner.post("/import", files={"files": ("log.csv", content)})
    assert "Let later rows settle it" in page.text and "Preview of the first 20,000 rows" in page.text
    attempt = site.owner.post(page.url.path, data={"name": "Mine", "gap": "5m"})
    assert site.owner.post(page.url.path).url == attempt.url  # A second click starts no second job.
    site.work()
    again = site.owner.get(attempt.url).text
    assert (
        "could have the day or the month first" in again and 'value="Mine"' in again and 'value="5m"' in again
    )
    site.owner.post(f"{page.url.path}/discard")
    assert is_untouched(site)


def test_a_refused_file_leaves_nothing_stored(site):
    deep = json_lines([{"event": "A"}]) + "[" * 500
    reply = site.owner.post("/import", files={"files": ("deep.json", deep)})
    assert reply.status_code == 422 and "100 levels" in reply.text and is_untouched(site)
    assert "100 levels" in site.upload(deep)["error"] and is_untouched(site)
    misspelt = site.owner.post(
        "/api/v1/datasets", files={"files": ("log.csv", AMBIGUOUS)}, data={"users": "a"}
    )
    assert misspelt.status_code == 422 and is_untouched(site)
    assert site.owner.get("/import/%2e%2e").status_code == 404


def test_rejected_rows_can_be_listed_and_downloaded_safely(site):
    dataset_id = site.dataset("session,event,time\na,Open,1\na,Crop,2\n=cmd(),<b>,never\n")
    assert [row["line"] for row in site.get(f"/datasets/{dataset_id}/rejections")["items"]] == [4]
    download = site.owner.get(f"/datasets/{dataset_id}/rejections.csv").text
    assert list(csv.reader(io.StringIO(download)))[1] == [
        "log.csv",
        "4",
        "unreadable time",
        "'=cmd(),<b>,never",
    ]
    assert "=cmd(),&lt;b&gt;,never" in site.owner.get(f"/datasets/{dataset_id}").text


def test_sessions_can_be_posted_as_json(site):
    sessions = [
        ["Open", "007"],
        {"id": "b", "user": 7, "operations": ["New"], "attributes": {"time": "am", "pro": True}},
    ]
    job = site.finish(site.owner.post("/api/v1/sessions", json={"sessions": sessions}))
    first, second = site.get(f"/datasets/{job['result']['dataset_id']}/sessions")["items"]
    assert (first["id"], first["operations"]) == ("1", ["Open", "007"])
    assert (second["user"], second["attributes"]) == ("7", {"time (5)": "am", "pro": "true"})

    timed = {"operations": ["Save", "Open"], "times": ["2026-03-01T10:00:00", "2026-03-01T10:30:00+01:00"]}
    job = site.finish(site.owner.post("/api/v1/sessions", json={"sessions": [timed]}))
    assert operations(site, job["result"]["dataset_id"]) == [["Open", "Save"]]


@pytest.mark.parametrize(
    ("sessions", "cause"),
    [
        ([{"operations": ["A"], "times": []}], "as long as"),
        ([{"id": 2, "operations": ["A"]}, ["B"]], "have the id '2'"),
        ([{"operations": ["A"], "times": ["2026-03-01T10:00:00"]}, ["B"]], "every session"),
    ],
)
def test_unsound_sessions_are_refused_at_once(site, sessions, cause):
    reply = site.owner.post("/api/v1/sessions", json={"sessions": sessions})
    assert reply.status_code == 422 and cause in reply.json()["error"]["message"] and is_untouched(site)
