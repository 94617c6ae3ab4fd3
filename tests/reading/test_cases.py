import json
from pathlib import Path

import pytest

from tests.reading.helpers import refusal, report, sessions

CASES = Path(__file__).parent / "cases"


@pytest.mark.parametrize(
    "case", json.loads((CASES / "expected.json").read_bytes()), ids=lambda case: case["file"]
)
def test_each_case_is_read_as_expected(case):
    if "refusal_mentions" in case:
        assert case["refusal_mentions"] in refusal(CASES / case["file"])
        return
    reading = report(CASES / case["file"])
    assert sorted(reading.log) == sorted(case["sessions"]), case["why"]
    assert vars(reading.rows).items() >= case.get("rows", {}).items()


@pytest.mark.shared_data
@pytest.mark.parametrize(
    ("name", "options", "figures"),
    [
        (
            "visual-studio",
            {"user": "developer_id", "operation": "message", "drop": "View.OnChange*"},
            (4607, 1302383, 454),
        ),
        ("labelled-tasks.csv", {}, (67, 6114, 123)),
        ("formats/receipt.csv.gz", {}, (1434, 8577, 27)),
        ("formats/bpic2012.xes.gz", {}, (13087, 164506, 23)),
        ("formats/bpic2012.xes.gz", {"lifecycle": "all"}, (13087, 262200, 24)),
        ("formats/gazelle.dat.gz", {}, (59601, 149638, 497)),
        ("formats/moodle.xlsx", {}, (8158, 95626, 27)),
    ],
)
def test_public_logs_give_their_known_figures(shared, name, options, figures):
    log = report(shared / "data" / name, **options).log
    assert (len(log), len(log.events), len(log.operations)) == figures


@pytest.mark.shared_data
def test_one_process_log_reads_alike_as_csv_and_xes(shared):
    folder = shared / "data" / "formats"
    assert sorted(sessions(folder / "receipt.csv.gz")) == sorted(sessions(folder / "receipt.xes.gz"))


@pytest.mark.shared_data
def test_task_labels_are_never_taken_as_roles(shared):
    assert report(shared / "data" / "labelled-tasks.csv").columns == {
        "operation": "operation",
        "session": "session",
    }
