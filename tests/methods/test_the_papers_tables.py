import json

import pytest
from typer.testing import CliRunner

from taskmine import Log
from taskmine.cli import app
from taskmine.mining import evidence
from tests.methods.logs import mined

TABLE_1_INPUT = ["ACD", "BCE", "EABC", "BE", "EBAC"]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("itemsets --min-size 1", "A B C E AB AC AE BC BE CE ABC ABE ACE BCE ABCE"),
        ("cohesive-itemsets --min-size 1 --min-ratio 1", "A B C E AB AC BC BE ABC ABE ABCE"),
        ("sequences --min-size 1", "A B C E AC BC BE EA EB EC EAC EBC"),  # The paper omits the last two.
        ("ngrams --min-size 2 --max-size 2", "BC AC"),  # The paper omits the last.
        ("episodes --min-size 1 --min-ratio 1", "A B C E AC BC"),
    ],
)
def test_table_1_from_the_command_line(flags, expected, tmp_path):
    rows = [f"{number},{name}" for number, session in enumerate(TABLE_1_INPUT) for name in session]
    (log := tmp_path / "table-1.csv").write_text("\n".join(["session,operation", *rows]))

    reply = CliRunner().invoke(
        app, ["mine", str(log), *f"--min-support 40% --all --json --method {flags}".split()]
    )

    found = ["".join(pattern["operations"]) for pattern in json.loads(reply.stdout)["patterns"]]
    assert sorted(found) == sorted(expected.split())


def scores(method, sessions):
    """Every pattern of three operations that half the sessions hold."""
    rows = mined(sessions, method=method, min_support="50%", min_size=3, max_size=3, all=True)
    return {"".join(operations): score for _, operations, score, _ in rows}


def finds_a_task_done_in_any_order(method):
    return "ABC" in scores(method, ["ABC", "ACB", "BAC", "BCA", "CAB", "CBA"])


def is_unmoved_by_repeats(method):
    return scores(method, ["ABBBBC"] * 2)["ABC"] == scores(method, ["ABC"] * 2)["ABC"]


def keeps_two_tasks_of_a_session_apart(method):
    found = scores(method, ["ABCpqrXYZ", "ABCstuXYZ", "ABCvwxXYZ"])
    tasks = found.pop("ABC"), found.pop("XYZ")
    return min(tasks) > max(found.values())


def prefers_a_task_without_outliers(method):
    found = scores(method, ["ABC", "ABC", "XpqYrsZ", "XtuYvwZ"])
    return found["ABC"] > found["XYZ"]


ASSUMPTIONS = {
    "A1": finds_a_task_done_in_any_order,
    "A2": is_unmoved_by_repeats,
    "A3": keeps_two_tasks_of_a_session_apart,
    "A4": prefers_a_task_without_outliers,
}
TABLE_2 = {
    "itemsets": {"A1", "A2"},
    "sequences": {"A2"},
    "episodes": {"A3", "A4"},
    "cohesive-itemsets": {"A1", "A3", "A4"},
    "cohesion": {"A1", "A2", "A3", "A4"},
    "ordered-cohesion": {"A2", "A3", "A4"},  # Not in the paper's table.
}


@pytest.mark.parametrize("assumption", ASSUMPTIONS)
@pytest.mark.parametrize("method", TABLE_2)
def test_table_2(method, assumption):
    assert ASSUMPTIONS[assumption](method) == (assumption in TABLE_2[method])


def test_a_member_out_of_turn_is_no_outlier():
    assert evidence.supporting(Log.from_sessions(["ACXBC"]), "ABC", "ordered-cohesion").outliers.tolist() == [
        1
    ]


def test_table_3_by_the_baseline():
    found = scores("cohesive-itemsets", ["AAABBBBBCCCDBBEF", "GHIJABABABABC", "DFXYEBABABACC"])
    assert (found["ABC"], found["DEF"]) == (9 / 13, 3 / 5)
