import pytest

from taskmine.datasets import deletion
from tests.fixtures.app import small_log_csv
from tests.store.test_backup import rows_of


def tables_in_use(site):
    return {name for name, rows in rows_of(site).items() if rows}


def test_the_page_says_what_would_go_and_deletes_nothing(furnished):
    goes = furnished.get("/datasets/1/belongings")
    answers = furnished.get("/studies/1/ratings")["total"]
    assert (goes["sessions"], goes["runs"], goes["studies"], goes["study_ratings"]) == (120, 2, 1, answers)
    page = furnished.owner.get("/datasets/1/delete").text
    assert all(words in page for words in ("120 sessions", "2 runs", f"1 study, with {answers} ratings"))
    assert furnished.get("/datasets")["total"] == 1


def test_only_people_are_left_and_the_files_hold_no_trace(furnished):
    def is_on_disk():
        files = (path for path in furnished.settings.home.rglob("*") if path.is_file())
        return any(b"DROP TABLE runs" in path.read_bytes() for path in files)

    on_sqlite = furnished.settings.database_url is None
    assert is_on_disk() == on_sqlite
    size = furnished.settings.database_file.stat().st_size if on_sqlite else 0
    furnished.owner.post("/api/v1/runs", json={"dataset_id": 1, "options": {"top": 7}})
    assert furnished.owner.post("/datasets/1/delete").url.path == "/datasets"
    assert tables_in_use(furnished) == {"people", "credentials"}
    assert not is_on_disk()
    assert not on_sqlite or furnished.settings.database_file.stat().st_size < size


def test_other_datasets_keep_all_that_is_theirs(furnished):
    before = rows_of(furnished)
    other = furnished.dataset()
    furnished.run(other)
    assert furnished.owner.delete(f"/api/v1/datasets/{other}").status_code == 204
    assert rows_of(furnished) == before


def test_an_upload_that_a_crash_left_behind_goes_too(site, monkeypatch):
    monkeypatch.setattr("taskmine.datasets.importing.remove_upload", lambda *_: None, raising=False)
    monkeypatch.setattr("taskmine.jobs.worker.sweep", lambda *_: None)
    upload = site.owner.post("/api/v1/uploads", files={"files": ("log.csv", small_log_csv())}).json()["id"]
    site.finish(site.owner.post(f"/api/v1/uploads/{upload}/import", json={}))
    assert list(site.settings.uploads.iterdir()) != []
    site.owner.delete("/api/v1/datasets/1")
    assert list(site.settings.uploads.iterdir()) == []


def test_a_deletion_that_breaks_off_shows_nothing_and_is_finished_by_a_worker(furnished, monkeypatch):
    monkeypatch.setattr(deletion, "remove_staged", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        furnished.owner.delete("/api/v1/datasets/1")
    assert [furnished.get(path)["total"] for path in ("/datasets", "/runs", "/studies")] == [0, 0, 0]
    furnished.work()
    assert tables_in_use(furnished) == {"people", "credentials"}
