import pytest

from taskmine.demo import TASKS
from taskmine.server.demo import set_up_demo
from tests.fixtures.app import Site


@pytest.mark.slow
def test_the_demo_opens_one_study_whose_simulated_ratings_stay_apart(app_settings):
    site = Site(app_settings)
    for _ in range(2):
        with site.db() as db:
            set_up_demo(db)
        site.work()
    [study] = site.get("/studies")["items"]
    page = f"/studies/{study['id']}"
    assert (study["k"], study["controls"], len(study["rankings"]), study["notes"]) == (16, 10, 3, [])
    assert {task.operations for task in TASKS} <= {
        tuple(each["operations"]) for each in site.get(f"{page}/patterns", limit=100)["items"]
    }

    site.owner.put(f"/api/v1{page}/questions/1", json={"value": 4}).raise_for_status()
    assert site.get(f"{page}/results")["evaluation"]["ratings"] == site.get(f"{page}/raters")["total"] == 1
    assert "Simulated" not in site.owner.get(f"/api/v1{page}/tables/ratings.csv").text
    simulated = site.get(f"{page}/results", simulated=True)
    assert (simulated["simulated"], simulated["evaluation"]["ratings"]) == (True, 10 * study["patterns"])
    assert "These ratings are simulated" in site.owner.get(f"{page}/results?simulated=true").text
