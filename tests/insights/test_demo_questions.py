"""From a file, through the miner, to what was planted in it."""

import io
import json

import polars as pl
from sklearn.metrics import adjusted_rand_score
from typer.testing import CliRunner

from taskmine.cli import app
from taskmine.demo import planted_log
from tests.insights.logs import PLANTED, answered, compared, demo_csv, differing


def test_the_analysts_questions_are_answered_in_rest(site):
    run = site.run(site.dataset(demo_csv()))

    early = differing(compared(site, run, a={"first": 3}))
    assert (early["Copy into a new file"], early["Mask a subject"]) == ("a", "b")
    assert set(early) <= {"Copy into a new file", "Mask a subject", "Replace the sky", "Erase a background"}
    assert differing(compared(site, run, a={"contains": ["Publish"]})) == {"Finish for the web": "a"}

    trends = answered(site, f"/runs/{run}/trends")
    shifts = [(trends["tasks"][row["task"]]["operations"], row["shift"]) for row in trends["answer"]["tasks"]]
    changes = [(operations, shift["change"]) for operations, shift in shifts if shift]
    assert (PLANTED["Replace the sky"], "new") in changes
    assert (PLANTED["Erase a background"], "fading") in changes

    groups = answered(site, f"/runs/{run}/groups")
    members = pl.read_csv(io.StringIO(site.owner.get(f"/api/v1/insights/{groups['id']}/tables/members").text))
    planted = planted_log(2000, 1)
    truth = dict(zip("person-" + planted.log.users, planted.groups, strict=True))
    assert adjusted_rand_score([truth[user] for user in members["user"]], members["group"]) > 0.9

    first = groups["answer"]["groups"][0]
    comparison = compared(site, run, a={"group": 1})["answer"]
    assert (comparison["a"]["name"], comparison["a"]["users"]) == ("user group 1", first["users"])
    assert "not as a test" in comparison["notes"][0]
    job = site.finish(site.owner.post(f"/api/v1/runs/{run}/segments", json={"segment": {"group": 1}}))
    assert site.get(f"/runs/{job['result']['run_id']}")["rankings"][0]["sessions"] == first["sessions"]


def test_the_command_line_finds_the_tasks_that_changed_with_the_version(tmp_path):
    log = tmp_path / "log.csv"
    log.write_text(demo_csv())
    result = CliRunner().invoke(app, ["compare", str(log), "--by", "version", "--json"])
    tasks = json.loads(result.stdout)["tasks"]
    assert len(tasks) == len(PLANTED)
    assert [task["operations"] for task in tasks if task["differs"]] == [
        PLANTED["Erase a background"],
        PLANTED["Replace the sky"],
    ]
    assert "association" in result.stderr
