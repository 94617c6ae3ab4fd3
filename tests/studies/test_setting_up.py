from tests.fixtures.app import CROP

METHODS = ["cohesion", "cohesive-itemsets", "tasks"]


def message(reply):
    return reply.json()["error"]["message"]


def test_a_study_holds_each_top_once_and_controls_from_outside_them(site, study):
    patterns = study.patterns()
    listed = {method: site.patterns(study.run_id, method, limit=1000) for method in METHODS}
    tops = {tuple(each["operations"]) for method in METHODS for each in listed[method][:3]}
    assert sorted(tuple(p["operations"]) for p in patterns if not p["control"]) == sorted(tops)
    controls = [pattern for pattern in patterns if pattern["control"]]
    assert len(controls) == 3
    assert all(pattern["support"] >= 6 and len(pattern["operations"]) >= 3 for pattern in controls)
    for method in METHODS:
        ranks = {tuple(each["operations"]): each["rank"] for each in listed[method]}
        for pattern in patterns:
            standing = pattern["standings"][method]
            assert standing["rank"] == ranks.get(tuple(pattern["operations"]))
            assert (standing["score"] is None) == (method == "tasks" and standing["rank"] is None)
        assert all((pattern["standings"][method]["rank"] or 99) > 3 for pattern in controls)


def test_the_seed_decides_the_controls_and_the_estimate_counts_overlaps_once(site, study, open_study):
    assert open_study().patterns() == study.patterns() != open_study(seed=2).patterns()
    effort = site.get(f"/runs/{study.run_id}/study-effort", k=3, controls=3)
    assert effort["patterns"] == study.size
    more = site.get(f"/runs/{study.run_id}/study-effort", k=3, controls=3, methods=[*METHODS, "itemsets"])
    assert more["patterns"] == study.size + 3


def test_the_form_opens_one_study_on_a_double_click_and_refuses_bad_designs(site, run_id):
    before = site.get("/studies")["total"]
    form = f"/runs/{run_id}/studies/new"
    assert "Start a study" in site.owner.get(form).text
    for bad, cause in [
        ({"k": 0}, "k:"),
        ({"methods": ["ngrams"]}, "rankings of sets"),
        ({"run_id": 99}, "run 99"),
    ]:
        assert cause in message(site.owner.post("/api/v1/studies", json={"run_id": run_id, **bad}))
    assert "Choose one or more" in site.owner.post(form, data={"k": 2}).text
    assert site.get("/studies")["total"] == before

    for _ in range(2):
        site.owner.post(form, data={"methods": ["tasks"], "k": 2, "controls": 0, "title": "Mine"})
    assert "Opening a study" in site.owner.get("/studies").text
    site.work()
    assert site.get("/studies")["total"] == before + 1
    opened = site.get("/studies")["items"][0]
    assert (opened["title"], opened["patterns"], opened["controls"]) == ("Mine", 2, 0)


def test_a_study_says_where_it_falls_short(site, open_study):
    run_id = site.run(options={"min_support": "100%"})
    notes = open_study(run_id).get("")["notes"]
    assert notes[0] == "Cohesion lists no pattern, so it is left out."
    assert notes[-1] == "Only 0 of the 3 random controls could be found."
    job = site.finish(site.owner.post("/api/v1/studies", json={"run_id": run_id, "methods": ["cohesion"]}))
    assert (job["status"], "no pattern to rate" in job["error"]) == ("failed", True)


def test_a_study_outlives_its_run_but_not_its_dataset(site, open_study):
    study = open_study(site.run(options={"top": 3}))
    rater, before = study.invite("A"), study.patterns()
    site.owner.delete(f"/api/v1/runs/{study.run_id}").raise_for_status()
    assert study.patterns() == before
    assert study.answer(rater, 1, value=4).status_code == 200
    assert rater.get(f"{study.page}/rate/1").status_code == 200
    for page in ("", "/results", "/patterns/1"):
        assert site.owner.get(study.page + page).status_code == 200
    site.owner.delete(f"/api/v1/datasets/{study.get('')['dataset_id']}").raise_for_status()
    assert rater.get(f"{study.page}/rate/1").status_code == 404


def test_wording_can_change_and_a_closed_study_takes_no_ratings(site, study):
    rater = study.invite("A")
    study.answer(rater, 1, value=4)
    site.owner.post(study.page, data={"title": "<b>New</b>", "instructions": "Be bold."})
    assert "&lt;b&gt;New" in (page := rater.get(f"{study.page}/rate").text)
    assert "Be bold." in page
    site.owner.post(study.page, data={"title": "New", "instructions": ""})
    assert study.get("")["instructions"] == ""

    site.owner.post(study.page, data={"closed": "true"})
    assert "closed" in message(study.answer(rater, 1, value=1))
    assert "closed" in message(study.upload("rater,pattern,rating\nB,1,5"))
    assert [rating["value"] for rating in study.ratings()] == [4]
    site.owner.patch(study.api, json={"closed": False})
    assert study.answer(rater, 1, value=1).status_code == 200


def test_browsing_ratings_and_study_ratings_never_mix(site, study):
    pattern = site.pattern(study.run_id, CROP, "tasks")
    site.owner.put(f"/api/v1/patterns/{pattern['id']}/rating", json={"value": 5}).raise_for_status()
    assert study.ratings() == []
    [position] = [each["position"] for each in study.questions(site.owner) if each["operations"] == CROP]
    study.answer(site.owner, position, value=1)
    assert [(rating["source"], rating["value"]) for rating in study.ratings()] == [("analyst", 1)]
    assert site.get(f"/patterns/{pattern['id']}")["rating"] == {"mean": 5, "count": 1}
