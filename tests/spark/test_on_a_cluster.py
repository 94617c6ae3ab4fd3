"""The steps build on each other: the last one kills a worker."""

import time

import pytest

import taskmine
from benchmarks.spark import as_events, figures, share_found
from benchmarks.spark_cluster import standalone_cluster
from taskmine import spark
from taskmine.demo import photo_editor_log

pytestmark = pytest.mark.slow

COHESION = {"method": "cohesion", "min_support": "2%", "min_score": -3}


@pytest.fixture(scope="module")
def cluster(installed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    with standalone_cluster(folder) as (address, workers), spark.connect(address) as session:
        while session.sparkContext.defaultParallelism < 2 or len(executors_of(session)) < 2:
            time.sleep(0.2)
        yield session, workers


def executors_of(session):
    return (
        session.sparkContext._jsc.sc()
        .getExecutorIds()
        .toString()
        .removeprefix("List")
        .strip("()")
        .split(", ")
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("log")
    events = as_events(photo_editor_log(6_000)).sample(fraction=1, shuffle=True, seed=1)
    for number, part in enumerate(events.iter_slices(50_000)):
        part.write_parquet(folder / f"part-{number}.parquet")
    return folder


def test_a_third_as_the_sample_gives_the_single_machines_ranking(cluster, folder):
    expected = taskmine.mine(taskmine.read(folder), **COHESION)
    assert len(expected.patterns) >= 200
    assert share_found(spark.mine(folder, sample_sessions=2_000, **COHESION), expected) >= 0.99


def test_a_sample_that_covers_the_log_gives_the_identical_ranking(cluster, folder):
    expected = taskmine.mine(taskmine.read(folder), **COHESION)
    assert spark.mine(folder, sample_sessions=6_000, **COHESION).patterns == expected.patterns


@pytest.mark.shared_data
def test_a_third_of_the_visual_studio_log(cluster, shared):
    reading = {"user": "developer_id", "operation": "message", "drop": "View.OnChange*"}
    options = {"method": "cohesion", "min_support": "10%"}
    expected = taskmine.mine(taskmine.read(shared / "data/visual-studio", **reading), **options)
    found = spark.mine(shared / "data/visual-studio", sample_sessions=4_607 // 3, **reading, **options)
    assert len(expected.patterns) == 394
    assert share_found(found, expected) >= 0.99


def test_killing_a_worker_in_mid_run_changes_nothing(cluster, folder):
    session, workers = cluster
    undisturbed = spark.mine(folder, sample_sessions=2_000, **COHESION)

    def progress(stage, fraction):
        # By now the worker holds sessions and shuffled events, which must all be made again.
        if stage.startswith("Counting"):
            workers[0].kill()

    disturbed = spark.mine(folder, sample_sessions=2_000, progress=progress, **COHESION)
    assert len(executors_of(session)) == 1
    assert figures(disturbed) and disturbed == undisturbed
