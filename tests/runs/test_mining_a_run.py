import taskmine
from tests.fixtures.app import CROP, TEXT, small_log_csv


def test_a_run_holds_the_task_list_and_the_cohesion_ranking(site, tmp_path):
    run = site.run(options={"min_support": "20%"})
    (tmp_path / "log.csv").write_text(small_log_csv())
    expected = taskmine.mine(taskmine.read(tmp_path / "log.csv"), method="cohesion", min_support=0.2)

    stored = site.patterns(run, limit=1000)
    assert [(p["rank"], tuple(p["operations"]), p["score"], p["support"]) for p in stored] == [
        (p.rank, p.operations, p.score, p.support) for p in expected.patterns
    ]
    assert sorted(task["operations"] for task in site.patterns(run, "tasks")) == [CROP, TEXT]
    assert site.get(f"/runs/{run}")["status"] == "done"


def test_the_same_input_gives_the_same_run(site):
    dataset = site.dataset()
    assert site.run(dataset) == site.run(dataset) != site.run(dataset, options={"top": 5})


def test_a_recipe_changes_the_run_and_not_the_dataset(site):
    dataset = site.dataset()
    before = site.get(f"/datasets/{dataset}")
    run = site.run(dataset, recipe={"drop": ["Tool *"], "rename": ["Crop=Trim"], "where": ["plan=pro"]})

    names = {each["name"] for each in site.get(f"/runs/{run}/operations")["items"]}
    assert names == {"Trim", "Image Size", "Open", "Undo", *TEXT}
    assert site.get(f"/runs/{run}")["rankings"][0]["sessions"] == 60
    assert site.get(f"/datasets/{dataset}") == before


def test_a_recipe_that_leaves_nothing_fails_and_says_so(site):
    body = {"dataset_id": site.dataset(), "recipe": {"drop": ["*"]}}
    job = site.finish(site.owner.post("/api/v1/runs", json=body))
    assert job["status"] == "failed"
    assert "no events are left" in job["error"]


def test_another_method_can_be_added_once(site):
    run = site.run()
    assert site.owner.get(f"/api/v1/runs/{run}/patterns?method=ngrams").status_code == 404
    assert "Mine it" in site.owner.get(f"/runs/{run}?method=ngrams").text

    site.finish(site.owner.post(f"/api/v1/runs/{run}/rankings", json={"options": {"method": "ngrams"}}))
    assert site.patterns(run, "ngrams")
    assert (
        site.owner.post(f"/api/v1/runs/{run}/rankings", json={"options": {"method": "ngrams"}}).status_code
        == 409
    )


def test_an_impossible_option_is_named_and_starts_nothing(site):
    dataset = site.dataset()
    by_rest = site.owner.post(
        "/api/v1/runs", json={"dataset_id": dataset, "options": {"min_support": "200%"}}
    )
    by_form = site.owner.post(f"/datasets/{dataset}/runs", data={"min_size": "9", "max_size": "4"})
    misspelt = site.owner.post("/api/v1/runs", json={"dataset_id": dataset, "options": {"minsupport": "5%"}})

    assert (by_rest.status_code, by_form.status_code, misspelt.status_code) == (422, 422, 422)
    assert "--min-support" in by_rest.json()["error"]["message"]
    assert "“Min size” 9" in by_form.text
    assert site.get("/runs")["total"] == 0


def test_a_cancelled_run_shows_no_ranking_and_can_be_started_again(site):
    dataset = site.dataset()
    job = site.owner.post("/api/v1/runs", json={"dataset_id": dataset}).json()
    site.owner.post(f"/api/v1/jobs/{job['id']}/cancel")
    site.work()

    run = site.get(f"/runs/{job['result']['run_id']}")
    assert (run["status"], run["rankings"]) == ("cancelled", [])
    assert site.run(dataset) != run["id"]


def test_an_empty_list_says_why(site):
    run = site.run(site.dataset("session,event\n1,Open\n1,Save\n"))
    for ranking in site.get(f"/runs/{run}")["rankings"]:
        assert ranking["patterns"] == 0
        assert ranking["notes"]
        assert "Nothing was found" in site.owner.get(f"/runs/{run}?method={ranking['method']}").text


def test_unknown_ids_are_not_found(site):
    for path in ("/runs/7", "/patterns/7", "/datasets/7", "/jobs/7", f"/runs/{10**30}"):
        assert site.owner.get(path).status_code == 404
        assert "There is no" in site.owner.get(f"/api/v1{path}").json()["error"]["message"]
