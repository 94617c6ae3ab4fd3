import os
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import func, select, update

from taskmine import Log
from taskmine.datasets.importing import finishing_import
from taskmine.jobs import queue
from taskmine.jobs.sweep import UNCLAIMED_UPLOAD_SECONDS, sweep
from taskmine.jobs.work import LeaseLostError, Outcome, Work, settle
from taskmine.progress import silent
from taskmine.store.outages import DISK_FULL
from taskmine.store.tables.base import now
from taskmine.store.tables.datasets import Dataset, LogBlock
from taskmine.store.tables.jobs import Job
from tests.jobs import handlers
from tests.jobs.handlers import enqueue, job_row


def claim(site):
    with site.db() as db:
        return queue.claim(db)


def let_leases_lapse(site):
    with site.db() as db:
        db.execute(update(Job).values(lease_until=now() - timedelta(seconds=1)))
        db.commit()


def count(site, table):
    with site.db() as db:
        return db.scalar(select(func.count()).select_from(table))


def new_upload(site, name):
    (site.settings.uploads / name).mkdir()
    (site.settings.uploads / name / "0").write_text("a log")
    return name


def uploads(site):
    return {path.name for path in site.settings.uploads.iterdir()}


def test_racing_workers_claim_each_job_once(site):
    ids = [enqueue(site, handlers.succeed) for _ in range(30)]
    with ThreadPoolExecutor(6) as pool:
        claimed = pool.map(lambda _: [job.id for job in iter(lambda: claim(site), None)], range(6))
    assert sorted(job_id for each in claimed for job_id in each) == ids


def test_a_job_is_taken_over_only_once_its_lease_has_lapsed(site):
    enqueue(site, handlers.succeed)
    first = claim(site)
    assert claim(site) is None
    let_leases_lapse(site)
    second = claim(site)
    assert (second.id, second.attempts) == (first.id, 2)
    with site.db() as db:
        assert not queue.renew(db, first.lease)
        assert queue.renew(db, second.lease)


def test_a_job_whose_workers_keep_dying_fails(site):
    job_id = enqueue(site, handlers.succeed)
    for _ in range(5):
        assert claim(site)
        let_leases_lapse(site)
    assert claim(site) is None
    job = site.get(f"/jobs/{job_id}")
    assert job["status"] == "failed"
    assert "died" in job["error"]


@pytest.mark.parametrize("loss", ["taken over", "cancelled"])
def test_a_worker_that_lost_its_lease_cannot_publish_and_its_rows_are_swept(site, loss):
    job_id = enqueue(site, handlers.succeed)
    lease = claim(site).lease
    if loss == "cancelled":
        assert site.owner.post(f"/api/v1/jobs/{job_id}/cancel").json()["status"] == "cancelled"
    else:
        let_leases_lapse(site)
        claim(site)
    with site.db() as db, pytest.raises(LeaseLostError):
        work = Work(db, site.settings, lease, silent)
        with finishing_import(work, Dataset(name="Late"), Log.from_sessions([["Open", "Crop"]])):
            pass
    with site.db() as db:
        settle(db, site.settings, lease, Outcome("done"))
    assert job_row(site, job_id).status == ("cancelled" if loss == "cancelled" else "running")
    assert count(site, LogBlock) == 1
    assert site.get("/datasets")["items"] == []
    assert site.owner.get("/datasets/1").status_code == 404
    site.work()
    assert count(site, LogBlock) == count(site, Dataset) == 0


def test_the_sweeper_spares_what_a_live_job_is_writing(site):
    enqueue(site, handlers.succeed)
    lease = claim(site).lease
    with site.db() as db:
        db.add(Dataset(name="Under way", staged_by=lease))
        db.commit()
        sweep(db, site.settings)
    assert count(site, Dataset) == 1


@pytest.mark.parametrize(
    ("handler", "attempts", "reason"),
    [
        (handlers.refuse, 1, "That file is no log."),
        (handlers.crash, 1, "Something unexpected went wrong (KeyError). The server's log has the details."),
        (handlers.lose_the_database, 5, queue.KEPT_DYING),
    ],
)
def test_a_failure_gives_its_reason_and_only_an_outage_is_retried(site, handler, attempts, reason):
    job_id = enqueue(site, handler)
    site.work()
    job = job_row(site, job_id)
    assert (job.status, job.attempts, job.error) == ("failed", attempts, reason)


def test_a_job_cannot_name_just_any_function(site, capsys):
    job_id = enqueue(site, print)
    site.work()
    assert job_row(site, job_id).status == "failed"
    assert capsys.readouterr().out == ""


def test_cancelling_an_ended_job_changes_nothing(site):
    job_id = enqueue(site, handlers.succeed)
    site.work()
    assert site.owner.post(f"/api/v1/jobs/{job_id}/cancel").json()["status"] == "done"


def test_uploads_last_only_while_they_may_be_needed(site):
    enqueue(site, handlers.succeed, upload=new_upload(site, "running"))
    claim(site)
    enqueue(site, handlers.succeed, upload=new_upload(site, "done"))
    enqueue(site, handlers.refuse, upload=new_upload(site, "failed"))
    cancelled = enqueue(site, handlers.succeed, upload=new_upload(site, "cancelled"))
    site.owner.post(f"/api/v1/jobs/{cancelled}/cancel")
    new_upload(site, "arriving")
    long_ago = time.time() - UNCLAIMED_UPLOAD_SECONDS - 1
    for name in (new_upload(site, "orphaned"), "running"):
        os.utime(site.settings.uploads / name, (long_ago, long_ago))
    site.work()
    assert uploads(site) == {"running", "arriving"}


def test_an_upload_can_outlive_a_failure_but_not_a_full_disk(site):
    with site.db() as db:
        for handler in (handlers.refuse, handlers.fill_the_disk):
            upload = new_upload(site, handler.__name__)
            job = queue.enqueue(db, handler, {}, title="", upload=upload, upload_outlives_failure=True)
        db.commit()
    site.work()
    assert uploads(site) == {"refuse"}
    assert job_row(site, job.id).error == DISK_FULL


@pytest.mark.parametrize("name", ["..", "../uploads", ""])
def test_a_job_cannot_have_another_folder_removed(site, name):
    new_upload(site, "kept")
    enqueue(site, handlers.succeed, upload=name)
    site.work()
    assert uploads(site) == {"kept"}
