"""Answers are stored, stay true to the task list, and lead to their sessions."""

import html
import re

from taskmine.analysis import samples
from tests.fixtures.app import CROP, TEXT, small_log_csv
from tests.insights.logs import answered, compared

PRO = {"attribute": "plan", "values": ["pro"]}


def test_every_figure_leads_to_just_its_sessions(site):
    run = site.run()
    reply = compared(site, run, a=PRO)
    row = reply["answer"]["tasks"][0]
    task = reply["tasks"][row["task"]]
    behind = site.get(f"/insights/{reply['id']}/sessions", part=0, task=task["id"], limit=1000)
    assert len(behind["items"]) == behind["sessions"] == row["sessions_a"]
    assert all(int(item["user"][1:]) % 2 for item in behind["items"])
    item = behind["items"][0]
    session = site.get(f"/runs/{run}/sessions/{item['index']}")
    assert set(session["operations"][slice(*item["window"])]) >= set(task["operations"])

    flow = answered(site, f"/runs/{run}/flow")
    move = flow["answer"]["transitions"][0]
    ends = {"after": flow["tasks"][move["source"]]["id"], "task": flow["tasks"][move["target"]]["id"]}
    assert site.get(f"/insights/{flow['id']}/sessions", **ends)["total"] == move["sessions"]
    route = flow["answer"]["routes"][1]
    assert site.get(f"/insights/{flow['id']}/sessions", part=1)["total"] == route["sessions"]

    trends = answered(site, f"/runs/{run}/trends", axis="nth")
    behind = site.get(f"/insights/{trends['id']}/sessions", part=2, task=trends["tasks"][1]["id"])
    assert behind["total"] == trends["answer"]["tasks"][1]["sessions"][2]
    assert site.owner.get(f"/api/v1/insights/{trends['id']}/sessions", params={"part": 99}).status_code == 404


def test_a_large_figure_keeps_a_sample_and_its_true_total(site, monkeypatch):
    monkeypatch.setattr(samples, "ROWS_KEPT", 0)
    behind = site.get(f"/insights/{compared(site, site.run(), a=PRO)['id']}/sessions", part=1)
    assert (behind["total"], behind["sessions"]) == (samples.LEAST_KEPT, 60)


def test_every_page_and_each_kind_of_link_on_it_opens(site):
    run = site.run()
    pages = [
        f"/runs/{run}/{tab}" for tab in ("segments", "trends", "trends?axis=nth", "flow", "groups", "report")
    ]
    assert all(site.owner.get(page).status_code == 200 for page in pages)
    pages.append(site.owner.post(f"/runs/{run}/comparisons", data={"choice": "0"}).url.path)
    site.work()
    links = {}
    for page in pages:
        for address in re.findall(
            r'href="(/(?:insights|api/v1|comparisons)[^"]*)"', site.owner.get(page).text
        ):
            links[page, re.sub(r"\d+", "", address)] = html.unescape(address)
    assert len(links) > 20
    assert {
        address: code for address in links.values() if (code := site.owner.get(address).status_code) != 200
    } == {}
    assert site.person("rater").get(pages[-1]).status_code == 403


def test_an_answer_is_kept_until_the_task_list_changes(site):
    run = site.run()
    first = compared(site, run, a=PRO)
    path = f"/comparisons/{first['id']}"
    crop, text = (site.pattern(run, operations, "tasks")["id"] for operations in (CROP, TEXT))
    site.owner.patch(f"/api/v1/patterns/{crop}", json={"name": "Crop to size"})
    assert compared(site, run, a=PRO)["id"] == first["id"]
    assert "Crop to size" in [task["name"] for task in site.get(path)["tasks"]]

    site.owner.patch(f"/api/v1/patterns/{text}", json={"merged_into": crop})
    assert site.owner.get(f"/api/v1{path}").status_code == 202
    (row,) = answered(site, path)["answer"]["tasks"]
    assert row["sessions_a"] + row["sessions_b"] == site.get(f"/patterns/{crop}")["sessions"]

    site.owner.patch(f"/api/v1/patterns/{crop}", json={"dismissed": True})
    for each in (path, *(f"/runs/{run}/{name}" for name in ("trends", "flow", "groups"))):
        assert answered(site, each)["tasks"] == []
        assert site.owner.get(each).status_code == 200
    assert site.owner.delete(f"/api/v1{path}").status_code == 204
    assert site.get(f"/runs/{run}/comparisons")["items"] == []


def test_a_question_that_fails_or_is_cancelled_says_so_and_can_be_asked_again(site):
    run = site.run()
    job = site.finish(site.owner.post(f"/api/v1/runs/{run}/comparisons", json={"a": {"contains": ["crop"]}}))
    assert "Try 'Crop'" in job["error"]
    assert "Choose other segments" in site.owner.get(job["result"]["page"]).text
    for body in ({"a": {}}, {"a": {"first": 0}}, {"a": {"frist": 3}}, {"a": {"since": "May"}}):
        assert site.owner.post(f"/api/v1/runs/{run}/comparisons", json=body).status_code == 422

    job = site.owner.get(f"/api/v1/runs/{run}/flow").json()
    site.owner.post(f"/api/v1/jobs/{job['id']}/cancel")
    assert site.owner.get(f"/api/v1/runs/{run}/flow").status_code == 409
    site.finish(site.owner.post(f"/api/v1/insights/{job['result']['insight_id']}/retry"))
    assert site.get(f"/runs/{run}/flow")["answer"]["transitions"]


def test_named_tasks_are_tracked_in_a_newer_dataset_under_the_same_recipe(site):
    run = site.run(recipe={"rename": ["Open=Open File"]})
    crop = site.pattern(run, ["Crop", "Image Size", "Open File"], "tasks")["id"]
    site.owner.patch(f"/api/v1/patterns/{crop}", json={"name": "Crop to size"})
    lines = small_log_csv().splitlines(keepends=True)
    newer = site.dataset("".join(line for line in lines if line.split(",")[3] not in TEXT), name="Release 2")

    job = site.finish(site.owner.post(f"/api/v1/runs/{run}/tracking", json={"dataset_id": newer}))
    reply = site.get(job["result"]["page"])
    kept, gone = reply["answer"]["tasks"]
    assert reply["tasks"][kept["task"]]["name"] == "Crop to size"
    assert (kept["sessions_a"], kept["differs"]) == (kept["sessions_b"], False)
    assert (gone["operations"], gone["sessions_a"], gone["differs"]) == (TEXT, 0, True)
    assert "never has Edit Text" in reply["answer"]["notes"][0]
    assert "Open File" in site.owner.get(f"/insights/{reply['id']}/sessions?part=0&task={crop}").text

    assert site.owner.delete(f"/api/v1/datasets/{newer}").status_code == 204
    assert site.get(f"/runs/{run}/comparisons")["items"] == []


def test_mining_inside_a_segment_of_a_segment_keeps_both(site):
    run = site.run(segment=PRO)
    inner = site.owner.post(f"/runs/{run}/comparisons", data={"a.first": "2", "a.since": "", "mine": "true"})
    site.work()
    assert site.get(inner.url.path)["rankings"][0]["sessions"] == 30


def test_a_log_with_no_users_or_times_says_what_it_lacks(site):
    rows = [line.split(",") for line in small_log_csv().splitlines()]
    run = site.run(site.dataset("".join(f"{row[1]},{row[3]}\n" for row in rows)))
    assert "neither times nor users" in site.owner.get(f"/runs/{run}/trends").text
    assert "names no users" in answered(site, f"/runs/{run}/groups")["answer"]["reason"]
    assert compared(site, run, a={"contains": ["Undo"]})["answer"]["unit"] == "session"
