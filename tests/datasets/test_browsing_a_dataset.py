import numpy as np

import taskmine
from taskmine.store import cache, logs, strips
from taskmine.store.sessions import load_sessions
from taskmine.store.tables.datasets import Dataset
from tests.fixtures.app import small_log_csv

LOG = "session,event\n" + "a,Open\n" * 5 + "b,Open\nb,Crop\nc,Save\n"


def test_the_overview_counts_sessions_events_and_operations(site):
    dataset = site.dataset(LOG)
    [listed] = site.get("/datasets")["items"]
    assert (listed["sessions"], listed["events"], listed["operations"]) == (3, 8, 3)
    assert site.get(f"/datasets/{dataset}")["overview"]["lengths"] == [
        {"low": 1, "high": 1, "count": 1},
        {"low": 2, "high": 3, "count": 1},
        {"low": 4, "high": 7, "count": 1},
    ]
    assert site.get(f"/datasets/{dataset}/operations")["items"][0] == {
        "name": "Open",
        "events": 6,
        "sessions": 2,
    }
    assert "Session lengths" in site.owner.get(f"/datasets/{dataset}").text


def test_each_figure_leads_to_its_sessions(site):
    path = f"/datasets/{site.dataset(LOG)}/sessions"

    def ids(**wanted):
        assert site.owner.get(path, params=wanted).status_code == 200
        return [each["id"] for each in site.get(path, **wanted)["items"]]

    assert ids() == ["a", "b", "c"]
    assert ids(operation="Open") == ["a", "b"]
    assert ids(min_events=2, max_events=3) == ["b"]
    assert site.get(f"{path}/1", offset=1)["operations"] == ["Crop"]
    assert "×5" in site.owner.get(f"{path}/0").text


def test_the_first_page_agrees_with_the_later_ones(site):
    path = f"/datasets/{site.dataset()}/sessions"
    for wanted in ({"operation": "Crop"}, {"min_events": 16, "max_events": 31}):
        first, whole = site.get(path, limit=10, **wanted), site.get(path, limit=1000, **wanted)
        assert (first["items"], first["total"]) == (whole["items"][:10], len(whole["items"]))


def test_a_log_in_many_blocks_comes_back_as_it_went_in(site, tmp_path, monkeypatch):
    monkeypatch.setattr(logs, "BLOCK_EVENTS", 16)
    monkeypatch.setattr(strips, "STRIP_VALUES", 7)
    (tmp_path / "log.csv").write_text(small_log_csv())
    original = taskmine.read(tmp_path / "log.csv")
    dataset = site.dataset()
    cache.forget_all()

    with site.db() as db:
        stored = db.get(Dataset, dataset).log
        loaded = logs.load_log(db, stored)
        some = load_sessions(db, stored, [119, 0, 57])
    assert list(loaded) == list(original)
    assert np.array_equal(loaded.times, original.times)
    assert loaded.users.to_list() == original.users.to_list()
    assert loaded.attributes.equals(original.attributes)
    for session in some:
        assert [loaded.operations[code] for code in session.events] == original.session(session.index)
        assert session.id == original.session_ids[session.index]
        assert session.first_event == original.offsets[session.index]


def test_a_dataset_can_be_renamed_but_not_to_nothing(site):
    dataset = site.dataset(LOG)
    site.owner.post(f"/datasets/{dataset}/name", data={"name": " March "})
    assert site.owner.patch(f"/api/v1/datasets/{dataset}", json={"name": " "}).status_code == 422
    assert site.get(f"/datasets/{dataset}")["name"] == "March"
