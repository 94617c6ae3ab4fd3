"""Short, seeded versions of the runs in benchmarks/server."""

import os
import shutil

import pytest

from benchmarks.server.kills import survive_kills
from benchmarks.server.load import bear_load
from benchmarks.server.outages import survive_outages
from benchmarks.server.team import write_log
from taskmine.store.outages import DISK_FULL, OUT_OF_REACH
from tests.needs import require

pytestmark = pytest.mark.slow


@pytest.fixture
def database(database_url):
    return "postgresql" if database_url else "sqlite"


def test_kills_lose_nothing(database):
    found = survive_kills(database, kills=6, seed=1)
    assert found["Ratings acknowledged"] > 0
    assert found["done"] + found["failed after five deaths"] == found["Jobs"] > 0
    for fault in (
        "Ratings lost",
        "Error replies",
        "Partial datasets or runs seen",
        "Datasets missing or doubled",
    ):
        assert found[fault] == 0, fault


def test_fifty_raters_during_an_import_are_each_stored_once(database, tmp_path):
    write_log(tmp_path / "log.csv", 5_000)
    found = bear_load(database, tmp_path / "log.csv", raters=50, idle_seconds=1)
    assert found["Ratings acknowledged"] > 50
    assert (
        found["Errors and lock time-outs"] == found["Ratings lost"] == found["Rows missing or doubled"] == 0
    )


def test_a_full_disk_and_a_crashed_database_are_named_and_recovered_from(database):
    require(shutil.which("mount") and os.geteuid() == 0, "This test mounts a small disk, which takes root.")
    found = survive_outages(database)
    assert found["An import that fills the disk"] == DISK_FULL
    assert found["An upload to a full disk"] == found["Rating on a full disk"] == f"503 {DISK_FULL}"
    assert found["The import, tried again"] == "done"
    assert found["Ratings lost"] == 0
    assert found["Only whole datasets"]
    if database == "postgresql":
        assert found["Rating while the database is down"] == f"503 {OUT_OF_REACH}"
        assert found["The import that it crashed under"] == "done"
