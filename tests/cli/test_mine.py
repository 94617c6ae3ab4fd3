import csv
import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from taskmine.cli import app
from tests.fixtures.app import CROP, TEXT, small_log_csv


@pytest.fixture
def mine(tmp_path):
    def run(*arguments, content=None):
        (tmp_path / "log.csv").write_bytes(small_log_csv().encode() if content is None else content)
        return CliRunner().invoke(
            app, ["mine", str(tmp_path / "log.csv"), *arguments], catch_exceptions=False
        )

    return run


def test_the_default_is_the_task_list(mine):
    patterns = json.loads(mine("--json").stdout)["patterns"]
    assert sorted(each["operations"] for each in patterns) == [CROP, TEXT]
    assert all(", ".join(each["steps"]) in mine().stdout for each in patterns)


def test_a_task_is_shown_in_its_usual_order(mine):
    steps = ["Upload", "Map", "Check", "Import"]
    rows = [(s, name) for s in range(80) for name in (f"A{s % 7}", f"B{s % 11}", *steps, f"C{s % 13}")]
    content = ("session,event\n" + "".join(f"{session},{name}\n" for session, name in rows)).encode()
    [task] = json.loads(mine("--json", content=content).stdout)["patterns"]
    assert (task["operations"], task["steps"]) == (sorted(steps), steps)


def test_json_and_csv_agree_and_messages_stay_off_standard_output(mine):
    options = ("--method", "cohesion", "--min-support", "10%")
    result = mine(*options, "--json")
    rows = csv.DictReader(mine(*options, "--csv").stdout.splitlines())
    assert [
        (int(r["rank"]), float(r["score"]), int(r["support"]), r["operations"].split("|")) for r in rows
    ] == [
        (p["rank"], p["score"], p["support"], p["operations"]) for p in json.loads(result.stdout)["patterns"]
    ]
    assert "120 sessions" in result.stderr


@pytest.mark.parametrize(
    "content", [b"", bytes(range(256)) * 20, b"\x1f\x8b\x08\x00trunc", b"foo,bar\n1,2\n"]
)
def test_a_bad_file_gets_a_message(mine, content):
    result = mine(content=content)
    assert (result.exit_code, result.stdout) == (1, "")
    assert result.stderr.startswith("Error: ")


def test_an_impossible_option_is_named(mine):
    result = mine("--method", "cohesion", "--min-support", "lots")
    assert result.exit_code == 1
    assert "--min-support" in result.stderr


def test_a_logs_text_cannot_drive_the_terminal(mine):
    output = mine(content=small_log_csv().replace("Crop", "Crop\x1b[2J").encode()).stdout
    assert "\x1b" not in output
    assert "Crop\\x1b[2J" in output


def test_help_loads_no_heavy_library():
    code = "import sys, taskmine.cli; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {"numpy", "polars", "numba", "pydantic", "sqlalchemy", "fastapi", "pyspark"}


def test_all_lists_every_frequent_pattern_with_no_method_named(mine):
    result = mine("--all", "--json")
    assert result.stdout == mine("--all", "--json", "--method", "cohesion").stdout
    assert "this is the cohesion ranking" in result.stderr
