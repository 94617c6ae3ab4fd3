"""Columns, order, duplicates and cuts."""

import random
from collections import defaultdict

import polars as pl
import pytest

import taskmine
from taskmine.errors import InputError
from tests.reading.helpers import refusal, report, sessions


def plain_sessions(rows, gap):
    """The rules, as slowly as they are written."""
    seen, streams = set(), defaultdict(list)
    for row in rows:
        if (row["session"] or row["user"]) and (row["key"] is None or row["key"] not in seen):
            seen.add(row["key"])
            streams[row["session"], None if row["session"] else row["user"]].append(row)
    found = []
    for (session, _), stream in streams.items():
        stream.sort(key=lambda row: row["time"])
        parts, user, visit = defaultdict(list), next((row["user"] for row in stream if row["user"]), None), 0
        for before, row in zip([stream[0], *stream], stream, strict=False):
            user = row["user"] or user
            visit += not session and row["time"] - before["time"] > gap
            parts[user, visit].append(row["event"])
        found += parts.values()
    return found


@pytest.mark.parametrize("seed", range(12))
def test_shuffled_logs_match_a_plain_twin(saved, tiny_blocks, seed):
    rng = random.Random(seed)
    rows = [
        {
            "session": rng.choice([None, "1", "2", "3", "4"][: rng.randint(2, 5)]),
            "user": rng.choice([None, "u", "v", "w"][: 2 + seed % 3]),
            "time": 1_772_359_200 + 30 * rng.randrange(25),
            "event": f"op{index}",
            "key": rng.choice([None, str(rng.randrange(60))]),
        }
        for index in range(80)
    ]
    found = sessions(saved(pl.DataFrame(rows).write_csv()), gap="1m", event_id="key")
    assert sorted(found) == sorted(plain_sessions(rows, 60))


def test_a_pause_of_exactly_the_gap_does_not_cut(saved):
    path = saved(
        "user,event,time\nu,A,2026-03-01 10:00:00\nu,B,2026-03-01 10:30:00\nu,C,2026-03-01 11:00:01\n"
    )
    assert sessions(path) == [["A", "B"], ["C"]]
    assert sessions(path, gap="1h 30m") == [["A", "B", "C"]]


def test_sessions_are_cut_before_operations_are_dropped(saved):
    path = saved("user,event,time\nu,Open,0\nu,Ping,1500\nu,Save,3000\nv,Ping,0\n")
    reading = report(path, drop="Ping")
    assert (list(reading.log), reading.rows.filtered) == ([["Open", "Save"]], 2)


def test_with_no_session_or_user_each_file_is_a_stream(saved):
    log = report([saved("event,time\nA,0\nB,5000\n", "ann.csv"), saved("event,time\nC,1\n", "bo.csv")]).log
    assert list(zip(log.session_ids, log, strict=True)) == [
        ("ann.csv-1", ["A"]),
        ("ann.csv-2", ["B"]),
        ("bo.csv-1", ["C"]),
    ]


def test_each_file_is_judged_newest_first_on_its_own(saved):
    rising, falling = "s,A,1\ns,B,1\ns,C,2\n", "s,F,4\ns,E,4\ns,D,3\n"
    paths = [
        saved("session,event,time\n" + rows, name) for name, rows in (("1.csv", rising), ("2.csv", falling))
    ]
    assert sessions(paths) == [list("ABCDEF")]


def test_each_users_rows_may_be_newest_first_in_turn(saved):
    rows = "u,D,9\nu,C,9\nu,B,2\nu,A,1\nv,C,8\nv,B,7\nv,A,6\n"
    assert sorted(sessions(saved("user,event,time\n" + rows))) == [list("ABC"), list("ABCD")]


def test_a_column_called_event_id_marks_no_duplicates(saved):
    assert sessions(saved("session,event,event_id\na,Crop,7\na,Crop,7\n")) == [["Crop", "Crop"]]


def test_a_case_is_not_split_by_whoever_handles_it(saved):
    log = report(saved("Case ID,Activity,User\n1,Check,ann\n1,Approve,bo\n")).log
    assert (list(log), log.users) == ([["Check", "Approve"]], None)


def test_columns_that_fit_equally_are_listed_with_the_option(saved):
    path = saved("session,event,action,target\na,click,Open,\na,key,Save,file\n")
    assert "'event', 'action'. Choose one with --operation" in refusal(path)
    assert sessions(path, operation=["ACTION", "target"]) == [["Open", "Save:file"]]
    assert "no column 'who', which --user names" in refusal(path, operation="event", user="who")


def test_other_columns_become_attributes_by_their_first_value(saved):
    path = saved("session,event,time,plan,^.*$\na,Crop,3,pro,x\na,Open,1,,x\na,Blur,2,free,x\nb,Open,1,,y\n")
    assert report(path).log.attributes["plan"].to_list() == ["free", None]
    assert sessions(path, where="plan=free") == [["Open", "Blur", "Crop"]]


def test_an_overlong_name_costs_its_row_and_names_the_limit(saved):
    reading = report(saved(f"session,event\na,Open\na,{'x' * 1001}\na,{'é' * 1000}\n"))
    assert reading.rows.kept == 2 and "1,000 characters" in reading.rejections["reason"][0]


@pytest.mark.parametrize(
    "options",
    [
        {"gap": "30"},
        {"gap": "0m"},
        {"timezone": "Mars"},
        {"format": "doc"},
        {"encoding": "rot13"},
        {"rename": "A"},
        {"user": 3},
        {"users": "a"},
    ],
    ids=str,
)
def test_an_impossible_option_is_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        taskmine.read("unread.csv", **options)


def test_a_row_whose_values_are_usual_names_is_not_the_header(saved):
    assert "'when', 'kind', 'object'" in refusal(saved("when,kind,object\n1,action,user\n2,event,session\n"))
    assert "--operation" in refusal(saved("u,page,2026-03-01 10:00\nu,click,2026-03-01 10:01\n"))
