from tests.fixtures.app import CROP, Site


def rate(client, pattern, **body):
    return client.put(f"/api/v1/patterns/{pattern['id']}/rating", json=body)


def test_each_person_has_one_rating_and_the_list_shows_the_mean(site):
    run = site.run(options={"min_support": "30%"})
    pattern = site.pattern(run, CROP)
    rate(site.owner, pattern, value=1, reason="Looks odd")
    rate(site.owner, pattern, value=5)
    rate(site.person("analyst"), pattern, value=2, name="Crop to size")

    listed = site.pattern(run, CROP)
    assert (listed["rating"], listed["name"]) == ({"mean": 3.5, "count": 2}, "Crop to size")
    ratings = site.get(f"/patterns/{pattern['id']}/ratings")["items"]
    assert {(each["value"], each["reason"]) for each in ratings} == {(5, "Looks odd"), (2, "")}


def test_a_refused_rating_leaves_the_last_one(site):
    pattern = site.patterns(site.run())[0]
    rate(site.owner, pattern, value=3)
    for value in (0, 6, 2.5, "4", True, None):
        assert rate(site.owner, pattern, value=value).status_code == 422
    assert site.get(f"/patterns/{pattern['id']}")["rating"] == {"mean": 3, "count": 1}


def test_ratings_outlive_their_run_and_a_restart(site, app_settings):
    dataset = site.dataset()
    first = site.run(dataset, options={"min_support": "40%"})
    rate(site.owner, site.pattern(first, CROP), value=4, name="Crop to size")
    assert site.owner.delete(f"/api/v1/runs/{first}").status_code == 204

    restarted = Site(app_settings)
    again = restarted.pattern(restarted.run(dataset, options={"min_support": "30%"}), CROP)
    elsewhere = restarted.pattern(restarted.run(restarted.dataset(), options={"min_support": "30%"}), CROP)
    restarted.engine.dispose()
    assert (again["rating"]["mean"], again["name"]) == (4, "Crop to size")
    assert elsewhere["rating"] == {"mean": None, "count": 0}


def test_a_stale_form_does_not_undo_a_colleagues_name(site):
    pattern = site.patterns(site.run())[0]
    site.person("analyst").patch(f"/api/v1/patterns/{pattern['id']}", json={"name": "Theirs"})
    site.owner.post(f"/patterns/{pattern['id']}/rating", data={"value": 4, "name": "", "name_shown": ""})
    assert site.get(f"/patterns/{pattern['id']}")["name"] == "Theirs"


def test_a_rating_can_be_withdrawn(site):
    pattern = site.patterns(site.run())[0]
    rate(site.owner, pattern, value=3)
    site.owner.delete(f"/api/v1/patterns/{pattern['id']}/rating")
    assert site.get(f"/patterns/{pattern['id']}")["rating"]["count"] == 0
