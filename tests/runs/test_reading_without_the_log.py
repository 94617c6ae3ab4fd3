"""However far in a page is, it loads only the sessions that it shows."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from taskmine.runs import digests
from taskmine.server.warm import warm_up
from taskmine.store import cache, logs, strips
from tests.fixtures.app import CROP, TEXT


@pytest.fixture
def forbid_the_log(monkeypatch):
    monkeypatch.setattr(logs, "BLOCK_EVENTS", 64)
    monkeypatch.setattr(strips, "STRIP_VALUES", 7)
    monkeypatch.setattr(digests, "SAMPLED_SESSIONS", 4)
    monkeypatch.setattr(digests, "SAMPLED_FROM", 4)

    def forbid():
        cache.forget_all()
        monkeypatch.delattr(logs, "_read_log")

    return forbid


def test_any_page_of_a_datasets_sessions(site, forbid_the_log):
    path = f"/datasets/{site.dataset()}/sessions"
    forbid_the_log()
    everything = site.get(path, limit=1000)["items"]
    assert all(len(each["times"]) == len(each["operations"]) == each["events"] for each in everything)
    for operation, least in (("Undo", 1), ("", 15), ("Crop", 15)):
        fits = [e for e in everything if operation in ("", *e["operations"]) and e["events"] >= least]
        page = site.get(path, operation=operation, min_events=least, offset=9, limit=12)
        assert (page["items"], page["total"]) == (fits[9:21], len(fits))
        assert len(fits) > 21


def test_the_evidence_of_listed_merged_and_typed_patterns(site, forbid_the_log):
    first = site.run()
    other = site.run(site.get(f"/runs/{first}")["dataset_id"], options={"min_support": "30%"})
    crop, text = site.pattern(first, CROP, "tasks"), site.pattern(first, TEXT, "tasks")
    site.owner.patch(f"/api/v1/patterns/{text['id']}", json={"merged_into": crop["id"]})
    typed = site.owner.post(f"/api/v1/runs/{first}/patterns", json={"operations": ["Crop", "Nudge"]}).json()
    site.work()
    forbid_the_log()
    for pattern in (
        site.patterns(first)[0],
        typed,
        *site.patterns(first, "tasks"),
        *site.patterns(other, "tasks"),
    ):
        total = pattern["sessions"] or pattern["support"]
        last = site.get(f"/patterns/{pattern['id']}/sessions", offset=total - 3, max_outliers=99)
        assert (len(last["items"]), last["total"]) == (3, total)
        assert site.owner.get(f"/patterns/{pattern['id']}", params={"offset": total - 3}).status_code == 200


def test_warming_up_stores_nothing_and_leaves_pages_working(site, monkeypatch):
    monkeypatch.setattr("gc.callbacks", [])
    monkeypatch.setattr("gc.set_threshold", lambda _: None)
    with ThreadPoolExecutor(1) as thread:
        thread.submit(warm_up, site.app).result()
    assert site.get("/datasets")["total"] == site.get("/jobs")["total"] == 0
    assert site.owner.get(f"/runs/{site.run()}").status_code == 200
