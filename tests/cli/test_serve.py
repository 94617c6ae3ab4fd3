import csv

import pytest

from taskmine.mining import MiningOptions
from taskmine.reading import ReadingOptions
from taskmine.server.intake import take_in
from tests.fixtures.app import small_log_csv
from tests.fixtures.browser import Server


def start_with(site, path, **mining):
    with site.db() as db:
        take_in(db, [path], ReadingOptions(), MiningOptions(**mining))


def counts(site):
    site.work()
    return site.get("/datasets")["total"], site.get("/runs")["total"]


def test_a_log_is_imported_and_mined_once_per_content_and_options(site, tmp_path):
    path = tmp_path / "log.csv"
    path.write_text(small_log_csv())
    start_with(site, path)
    start_with(site, path)
    assert counts(site) == (1, 1)
    start_with(site, path.rename(tmp_path / "moved.csv"))
    assert counts(site) == (1, 1)
    start_with(site, tmp_path / "moved.csv", top=5)
    assert counts(site) == (1, 2)
    path.write_text(small_log_csv(60))
    start_with(site, path)
    assert counts(site) == (2, 3)


def test_a_folder_is_one_log(site, tmp_path):
    (folder := tmp_path / "export").mkdir()
    (folder / "a.csv").write_text("session,event\n1,Open\n1,Crop\n")
    (folder / "b.csv").write_text("session,event\n2,Open\n")
    start_with(site, folder)
    site.work()
    [dataset] = site.get("/datasets")["items"]
    assert (dataset["name"], dataset["sessions"]) == ("export", 2)


def test_an_attempt_that_failed_is_made_again(site, tmp_path):
    path = tmp_path / "log.csv"
    path.write_text(small_log_csv())
    start_with(site, path)
    path.rename(tmp_path / "away")
    assert counts(site) == (0, 0)
    start_with(site, (tmp_path / "away").rename(path))
    assert counts(site) == (1, 1)


@pytest.mark.shared_data
def test_the_visual_studio_log_is_served_rated_and_still_there_after_a_restart(shared, app_settings):
    options = ["--user=developer_id", "--operation=message", "--drop=View.OnChange*", "--min-support=10%"]
    server = Server(app_settings, "serve", *sorted((shared / "data/visual-studio").glob("*.gz")), *options)
    with server:
        server.wait_for_jobs()
        patterns = server.get("/runs/1/patterns", method="cohesion", limit=1000)["items"]
        server.owner.put(f"/api/v1/patterns/{patterns[0]['id']}/rating", json={"value": 5}).raise_for_status()
    with server:
        [dataset] = server.get("/datasets")["items"]
        assert (dataset["sessions"], dataset["events"], server.get("/runs")["total"]) == (4_607, 1_302_383, 1)
        assert server.get(f"/patterns/{patterns[0]['id']}")["rating"] == {"mean": 5, "count": 1}
        assert server.get(f"/patterns/{patterns[0]['id']}/sessions")["total"] == patterns[0]["support"]

    expected = csv.DictReader((shared / "cases/visual-studio-ranking.csv").read_text().splitlines())
    assert [(p["rank"], p["score"], p["support"], "|".join(p["operations"])) for p in patterns] == [
        (int(row["rank"]), float(row["score"]), int(row["support"]), row["operations"]) for row in expected
    ]
