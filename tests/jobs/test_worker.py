"""Real workers with real processes. Waits are on conditions; `benchmarks.server.load` has the timings."""

import subprocess
import sys

import psutil
import pytest

from taskmine.jobs.worker import Worker
from tests.fixtures.browser import environment_for, until
from tests.jobs import handlers
from tests.jobs.handlers import enqueue, job_row


def working(site, **limits):
    return Worker(site.engine, site.settings.model_copy(update=limits)).in_background()


def ended(site, job_id):
    return until(lambda: not (job := job_row(site, job_id)).active and job)


def start_hanging(site, tmp_path):
    """The job's id, and its processes."""
    job_id = enqueue(site, handlers.hang, pids=str(tmp_path / "pids"))
    until(lambda: job_row(site, job_id).stage == "Hanging")
    return job_id, [psutil.Process(int(pid)) for pid in (tmp_path / "pids").read_text().split()]


def are_gone(processes):
    try:
        return all(not each.is_running() or each.status() == psutil.STATUS_ZOMBIE for each in processes)
    except psutil.NoSuchProcess:
        return False


def test_cancel_stops_a_job_that_never_looks_up_and_the_worker_carries_on(site, tmp_path):
    with working(site):
        job_id, processes = start_hanging(site, tmp_path)
        assert site.get(f"/jobs/{job_id}")["fraction"] == 0.5
        assert site.owner.post(f"/jobs/{job_id}/cancel").is_success
        until(lambda: are_gone(processes))
        first, second = (ended(site, enqueue(site, handlers.succeed)) for _ in range(2))
    assert job_row(site, job_id).status == "cancelled"
    assert first.status == "done"
    assert first.result == second.result, "The process should stay warm between jobs."


def test_a_job_past_its_time_limit_fails(site, tmp_path):
    with working(site, job_seconds=0.5):
        job = ended(site, enqueue(site, handlers.hang, pids=str(tmp_path / "pids")))
    assert (job.status, job.attempts) == ("failed", 1)
    assert "time limit of 0.5 s (TASKMINE_JOB_SECONDS)" in job.error


def test_a_job_past_its_memory_limit_fails(site):
    with working(site, job_megabytes=300):
        job = ended(site, enqueue(site, handlers.hoard, megabytes=300))
    assert (job.status, job.attempts) == ("failed", 1)
    assert "memory limit of 300 MB (TASKMINE_JOB_MEGABYTES)" in job.error


@pytest.mark.slow
def test_a_job_that_kills_its_process_fails_after_five_attempts(site):
    with working(site):
        job = ended(site, enqueue(site, handlers.die))
    assert (job.status, job.attempts) == ("failed", 5)
    assert "died" in job.error


@pytest.fixture
def worker_command(site, tmp_path, request):
    command = [sys.executable, "-m", "taskmine", "worker", "--heartbeat", tmp_path / "alive"]
    process = subprocess.Popen(command, env=environment_for(site.settings), cwd=request.config.rootpath)
    yield process
    process.kill()
    process.wait()


def test_a_worker_that_is_told_to_stop_hands_its_job_back(site, tmp_path, worker_command):
    job_id, processes = start_hanging(site, tmp_path)
    assert (tmp_path / "alive").exists()
    worker_command.terminate()
    assert worker_command.wait(60) == 0
    job = job_row(site, job_id)
    assert (job.status, job.attempts) == ("queued", 0)
    until(lambda: are_gone(processes))


@pytest.mark.slow
def test_a_killed_workers_job_stops_and_is_taken_over(site, tmp_path, worker_command):
    job_id, processes = start_hanging(site, tmp_path)
    worker_command.kill()
    until(lambda: are_gone(processes))
    with working(site):
        until(lambda: (job := job_row(site, job_id)).attempts == 2 and job.stage == "Hanging")
