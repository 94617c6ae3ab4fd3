import pytest

from tests.fixtures.app import CROP, TEXT, small_log_csv


def change(site, task, **body):
    return site.owner.patch(f"/api/v1/patterns/{task['id']}", json=body)


def run_again(site):
    return site.run(site.get("/datasets")["items"][0]["id"], options={"min_support": "30%"})


def test_a_dismissed_task_stays_dismissed_until_brought_back(site):
    change(site, site.pattern(site.run(), CROP, "tasks"), dismissed=True)
    run = run_again(site)

    assert [task["operations"] for task in site.patterns(run, "tasks")] == [TEXT]
    assert site.pattern(run, CROP, "cohesion")
    [dismissed] = site.patterns(run, "tasks", dismissed=True)
    change(site, dismissed, dismissed=False)
    assert len(site.patterns(run, "tasks")) == 2


def test_merged_tasks_count_as_one_in_later_runs_too(site):
    first = site.run()
    crop, text = site.pattern(first, CROP, "tasks"), site.pattern(first, TEXT, "tasks")
    change(site, text, merged_into=crop["id"])

    for run in (first, run_again(site)):
        [both] = site.patterns(run, "tasks")
        assert both["occurrences"] == crop["occurrences"] + text["occurrences"]
        assert both["share"] == pytest.approx(crop["share"] + text["share"])
        assert both["sessions"] == site.get(f"/patterns/{both['id']}/sessions")["total"] == 120
        assert site.owner.get(f"/patterns/{both['id']}").status_code == 200

    assert change(site, crop, merged_into=text["id"]).status_code == 409
    change(site, text, merged_into=None)
    assert site.pattern(first, CROP, "tasks") == crop


def test_a_typed_set_gets_a_score_evidence_and_a_reason(site):
    run = site.run()
    reply = site.owner.post(f"/api/v1/runs/{run}/patterns", json={"operations": ["crop ", "Nudge"]}).json()

    assert (reply["operations"], reply["rank"]) == (["Crop", "Nudge"], None)
    assert reply["reason"]
    assert site.get(f"/patterns/{reply['id']}/sessions")["total"] == reply["support"] > 0
    assert "A set that is not listed" in site.owner.get(f"/patterns/{reply['id']}").text
    assert len(site.patterns(run, "tasks")) == 2


def test_typing_a_listed_task_finds_it_and_a_typo_gets_a_suggestion(site):
    run = site.run()
    path = f"/api/v1/runs/{run}/patterns"
    assert site.owner.post(path, json={"operations": CROP}).json() == site.pattern(run, CROP, "tasks")
    assert "Did you mean 'Nudge'?" in site.owner.post(path, json={"operations": ["Crop", "Nuge"]}).text


def test_a_heartbeat_is_shown_as_background_and_can_be_put_back(site):
    header, *rows = small_log_csv().splitlines()
    lines = [header]
    for number, row in enumerate(rows):
        user, session, time, _, plan = row.split(",")
        lines += [row, *[f"{user},{session},{time},Ping,{plan}"] * (number % 2)]
    run = site.run(site.dataset("\n".join(lines)))
    assert site.get(f"/runs/{run}")["rankings"][0]["details"]["background"] == ["Ping"]

    again = site.owner.post(f"/runs/{run}/keep", data={"operation": "Ping"}).url.path
    site.work()
    assert site.get(again)["rankings"][0]["details"]["background"] == []
    assert "was put back" in site.owner.get(again).text


def test_a_list_with_every_task_dismissed_leads_to_them(site):
    run = site.run()
    for task in site.patterns(run, "tasks"):
        change(site, task, dismissed=True)
    assert "Every task is dismissed" in site.owner.get(f"/runs/{run}").text
    assert 'name="dismissed" value="true"' in site.owner.get(f"/runs/{run}?dismissed=true").text


def test_the_reply_to_a_second_change_shows_that_change(site):
    run = site.run()
    crop, text = site.pattern(run, CROP, "tasks"), site.pattern(run, TEXT, "tasks")
    for key, value in (("name", "One"), ("name", "Two"), ("merged_into", crop["id"]), ("merged_into", None)):
        assert change(site, text, **{key: value}).json()[key] == value
