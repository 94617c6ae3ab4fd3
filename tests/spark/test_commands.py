"""`mine --spark` and `store`, and what the app makes of a stored run."""

import json
import re

import polars as pl
import pytest
from typer.testing import CliRunner

import taskmine
from benchmarks.spark import as_events, share_found
from taskmine import spark
from taskmine.cli import app
from taskmine.demo import photo_editor_log
from taskmine.mining.evidence import supporting
from taskmine.mining.tasks import locate

pytestmark = pytest.mark.slow

SESSIONS, SAMPLED = 6_000, 2_000


@pytest.fixture(scope="module")
def path(session, tmp_path_factory):
    path = tmp_path_factory.mktemp("log") / "events.parquet"
    as_events(photo_editor_log(SESSIONS)).write_parquet(path)
    return path


@pytest.fixture(scope="module")
def log(path):
    return taskmine.read(path)


def run(command, path, *arguments, sampled=SAMPLED):
    options = ["--spark", "local[2]", "--sample-sessions", sampled, *arguments]
    return CliRunner().invoke(app, list(map(str, [command, path, *options])), catch_exceptions=False)


def test_a_data_frame_three_times_the_sample_gives_the_single_machines_ranking(session, path, log):
    options = {"method": "cohesion", "min_support": "2%", "min_score": 0}
    expected = taskmine.mine(log, **options)
    found = spark.mine(session.read.parquet(str(path)), operation="event", sample_sessions=SAMPLED, **options)
    assert len(expected.patterns) >= 100 and share_found(found, expected) >= 0.99


def test_a_sample_that_covers_the_log_gives_identical_results(path, log):
    with spark.read(path, sample_sessions=SESSIONS) as whole:
        for method in ("cohesion", "tasks"):
            assert spark.mine(whole, method=method).patterns == taskmine.mine(log, method=method).patterns


def test_tasks_are_counted_on_the_whole_log(path, log):
    found = spark.mine(path, sample_sessions=SAMPLED)
    task, start, _ = locate(log, found.patterns, found.background)
    sessions = log.offsets.searchsorted(start, "right") - 1
    assert len(found.patterns) >= 10 and found.sessions == SESSIONS
    for index, each in enumerate(found.patterns):
        own = sessions[task == index]
        assert (each.occurrences, each.sessions, each.users) == (
            len(own),
            len(set(own)),
            log.users[own].n_unique(),
        )
        assert each.support == len(supporting(log, each.operations).sessions)


def test_the_json_says_what_was_sampled_and_the_labelled_log_agrees_with_it(path, log, tmp_path):
    result = json.loads(run("mine", path, "--json", "--labelled", tmp_path / "out").stdout)
    coverage = result["coverage"]
    assert (coverage["sampled_sessions"], coverage["counted_sessions"]) == (SAMPLED, SESSIONS)

    labelled = pl.read_parquet(tmp_path / "out" / "*.parquet")
    occurrences = labelled.drop_nulls("task").group_by("task").agg(pl.col("occurrence").n_unique())
    assert dict(occurrences.rows()) == {
        ", ".join(p["operations"]): p["occurrences"] for p in result["patterns"]
    }
    assert sorted(taskmine.read(tmp_path / "out")) == sorted(log)
    assert "exists already" in run("mine", path, "--labelled", tmp_path / "out").stderr


def test_a_stored_run_is_browsed_rated_and_studied_like_any_other(path, log, site, monkeypatch):
    monkeypatch.setattr("taskmine.settings.load_settings", lambda: site.settings)
    page = run("store", path).stdout.strip()
    run_id = int(page.removeprefix("/runs/"))
    assert site.get(f"/runs/{run_id}")["status"] == "done"

    first, expected = site.patterns(run_id)[0], taskmine.mine(log, method="cohesion").patterns[0]
    assert (tuple(first["operations"]), first["support"]) == (expected.operations, expected.support)
    assert site.owner.put(f"/api/v1/patterns/{first['id']}/rating", json={"value": 4}).is_success

    def text(address):
        reply = site.owner.get(address)
        assert reply.status_code == 200
        return re.sub(r"\s+", " ", reply.text)

    assert "counted on all 6,000 sessions" in text(page)
    assert "examples come from a sample of 2,000 sessions" in text(f"/patterns/{first['id']}")
    for address in (f"{page}/segments", f"{page}/trends", f"{page}/thresholds", "/datasets/1"):
        assert "2,000 of the log’s 6,000 sessions" in text(address)

    job = site.finish(site.owner.post("/api/v1/studies", json={"run_id": run_id, "k": 5, "controls": 3}))
    assert job["status"] == "done", job["error"]
    assert site.get(f"/studies/{job['result']['study_id']}/patterns")["total"] >= 5
