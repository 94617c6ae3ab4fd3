"""The report and the exports, from REST and from the command line."""

import io
import json
import re
import shlex
from base64 import b64decode
from html import unescape

import polars as pl
import pytest
from typer.testing import CliRunner

from taskmine.cli import app
from taskmine.cli.usage import check_output
from taskmine.errors import InputError
from tests.fixtures.app import CROP, TEXT, small_log_csv
from tests.fixtures.browser import environment_for
from tests.insights.logs import compared
from tests.studies.conftest import Study

NAME = "=cmd()<script>alert(1)</script>"
LOG = re.sub(r"(?m)^u(\d+),s", r"person\1,visit", small_log_csv())


def taskmine(*arguments, home=None):
    return CliRunner().invoke(app, list(map(str, arguments)), env={"TASKMINE_HOME": home and str(home)})


def report_of(site, run, **params):
    site.owner.get(f"/api/v1/runs/{run}/report")
    site.work()
    return site.owner.get(f"/api/v1/runs/{run}/report", params=params).raise_for_status().text


def tables_in(report):
    return [b64decode(data).decode() for data in re.findall(r'base64,([^"]+)"', report)]


@pytest.fixture
def log_file(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text(LOG)
    return path


@pytest.fixture
def named_run(site):
    run = site.run(site.dataset(LOG), recipe={"drop": ["Tool 1*"], "rename": ["Nudge=It's a nudge"]})
    site.owner.patch(f"/api/v1/patterns/{site.pattern(run, CROP, 'tasks')['id']}", json={"name": NAME})
    return run


def test_the_report_stands_alone_holds_no_ids_and_can_be_reproduced(site, named_run, log_file):
    compared(site, named_run, a={"first": 2})
    compared(site, named_run, a={"users": ["person3"], "name": "person3"})
    report = report_of(site, named_run)
    tables = tables_in(report)

    assert not re.search(r"(person|visit)\d", report + "".join(tables))
    assert re.search(r"visit\d+ · person\d", report_of(site, named_run, ids=True))
    assert not re.search(r'<script|<link|src=|url\(|href="(?!data:|#)', report)
    assert len(tables) == 5 and all(f"'{NAME}" in table for table in tables)
    assert "first 2 sessions against" in report and "Example 1" in report

    command = shlex.split(unescape(re.search(r"<pre>(taskmine .*?)</pre>", report)[1]))
    again = taskmine(*(log_file if word == "LOG" else word for word in command[1:]), "--json")
    assert [(each["operations"], each["occurrences"]) for each in json.loads(again.stdout)["patterns"]] == [
        (each["operations"], each["occurrences"]) for each in site.patterns(named_run, "tasks")
    ]


def test_the_report_gives_a_studys_results_but_not_its_raters(site):
    study = Study(site, site.run(options={"top": 8}))
    rater = study.invite("Rater Seventeen")
    for question in range(1, study.size + 1):
        study.answer(rater, question, value=5, description="Making a caption").raise_for_status()
    report = report_of(site, study.run_id, ids=True)
    assert f"1 rater judged {study.size} of {study.size}" in report and "nDCG" in report
    assert "Making a caption" in report and "Seventeen" not in report + "".join(tables_in(report))


def test_the_report_says_whether_a_gap_between_rankings_is_more_than_chance(site):
    study = Study(site, site.run(options={"top": 8}))
    rows = [f"R{rater},{n},{(n + rater) % 5 + 1}" for rater in range(3) for n in range(1, study.size + 1)]
    study.upload("\n".join(["rater,pattern,rating", *rows])).raise_for_status()
    report = report_of(site, study.run_id)
    assert "Cohesion minus Tasks" in report and study.table("differences") in tables_in(report)


def test_files_named_after_users_reach_neither_raters_nor_the_report(site):
    def dataset_of(*people):
        files = [("files", (f"{person}'s.csv", LOG.replace("visit", person))) for person in people]
        return site.finish(site.owner.post("/api/v1/datasets", files=files))["result"]["dataset_id"]

    run = site.run(dataset_of("hidden1", "hidden2"), options={"top": 8})
    newer = {"dataset_id": dataset_of("hidden3", "hidden4")}
    site.finish(site.owner.post(f"/api/v1/runs/{run}/tracking", json=newer))
    study = Study(site, run)
    assert "hidden" not in study.get("")["title"]
    report = report_of(site, run)
    assert "against this log" in report
    assert not re.search(r"hidden\d", report + "".join(tables_in(report)))
    assert "hidden3" in report_of(site, run, ids=True)


def test_a_comparison_that_failed_is_not_promised_for_the_report(site, named_run):
    compared(site, named_run, a={"first": 2})
    site.finish(site.owner.post(f"/api/v1/runs/{named_run}/comparisons", json={"a": {"contains": ["Typo"]}}))
    assert ">1 comparison<" in site.owner.get(f"/runs/{named_run}/report").text


def test_exports_carry_names_and_agree_with_the_task_list(site, named_run, log_file, tmp_path):
    crop = site.pattern(named_run, CROP, "tasks")
    events = pl.read_parquet(
        site.owner.get(f"/api/v1/runs/{named_run}/exports/events?format=parquet").content
    )
    assert events.filter(task=NAME)["occurrence"].n_unique() == crop["occurrences"]
    sessions = site.owner.get(f"/api/v1/runs/{named_run}/exports/sessions").text
    assert pl.read_csv(io.StringIO(sessions))[f"'{NAME}"].sum() == crop["occurrences"]

    output = tmp_path / "newer.parquet"
    export = ["export", str(log_file), "--run", str(named_run), "-o", str(output)]
    CliRunner().invoke(app, export, env=environment_for(site.settings))
    assert pl.read_parquet(output).equals(events)


def test_the_command_line_writes_files_from_a_log_alone(log_file, tmp_path):
    home = tmp_path / "untouched"
    taskmine("export", log_file, "--table", "sessions", "-o", tmp_path / "out.csv", home=home)
    assert sorted(sorted(name.split(", ")) for name in pl.read_csv(tmp_path / "out.csv").columns[-2:]) == [
        CROP,
        TEXT,
    ]
    taskmine("report", log_file, "--by", "plan", "-o", tmp_path / "out.html", home=home)
    assert "plan is free against plan is pro" in (tmp_path / "out.html").read_text()
    assert not home.exists()
    assert "No clear difference" in taskmine("compare", log_file, "--first", 2).stdout
    assert (
        taskmine("compare", log_file, "--since", "2026-02-01", "--csv").stdout.count("before 2026-02-01") == 2
    )


def test_an_export_is_not_written_over_a_log_in_a_folder(tmp_path):
    (tmp_path / "a.csv").write_text("session,event\na,Open\n")
    with pytest.raises(InputError, match="is the log itself"):
        check_output(tmp_path / "a.csv", [tmp_path])


@pytest.mark.slow
def test_the_command_line_reports_on_a_stored_run_with_no_server(site, named_run, tmp_path):
    taskmine("report", "--run", named_run, "-o", tmp_path / "out.html", home=site.settings.home)
    assert NAME in unescape((tmp_path / "out.html").read_text())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["compare", "LOG"], "one of --by"),
        (["compare", "LOG", "--by", "country"], "Its attributes: plan"),
        (["compare", "LOG", "--by", "plan", "--method", "cohesion"], "leave out --method"),
        (["export", "LOG", "-o", "out.txt"], ".csv or .parquet"),
        (["export", "LOG", "-o", "LOG"], "is the log itself"),
        (["report", "-o", "out.html"], "either a log"),
    ],
)
def test_a_command_that_cannot_work_says_why(log_file, arguments, message):
    result = taskmine(*(log_file if word == "LOG" else word for word in arguments))
    assert result.exit_code == 1 and message in result.stderr
    assert log_file.read_text() == LOG
