"""Logs from other tools are read right, or say what is in doubt."""

import pytest

from taskmine.errors import InputError
from taskmine.recipe import Recipe
from tests.reading.helpers import json_lines, refusal, report, sessions

EVENTS = [
    (user, name, f"2026-03-{day} 09:0{minute}:00")
    for day in (14, 15)
    for minute, name in enumerate(["Open file", "Save file"])
    for user in ("ann", "bob")
]
SESSIONS = [["Open file", "Save file"]] * 4


def table(header, row="{0},{1},{2}"):
    return header + "\n" + "".join(row.format(*event) + "\n" for event in EVENTS)


def hints(path, **options):
    return {hint.kind: hint for hint in report(path, **options).hints}


@pytest.mark.parametrize(
    "header",
    ["Actor Email,Event,Occurred At (UTC)", "UserIds,Operations,CreationDate", "email,action,Time [s]"],
)
def test_audit_exports_need_no_options(saved, header):
    path = saved(table(header))
    assert sessions(path) == SESSIONS and not hints(path)


def test_mongodb_ids_are_users(saved):
    records = [{"userId": {"$oid": user}, "action": name, "at": {"$date": at}} for user, name, at in EVENTS]
    assert sessions(saved(json_lines(records))) == SESSIONS


@pytest.mark.parametrize("ending", ["", ' "-" "Mozilla/5.0 (X11; Linux) Chrome, like Gecko"'])
def test_an_access_log_gives_paths_by_visitor(saved, ending):
    requests = ["GET /cart?id=7 HTTP/1.1", "GET /site.css HTTP/1.1", "-", "POST /pay HTTP/2.0"]
    lines = [
        f'{address} - - [01/Mar/2026:09:00:0{second} +0100] "{request}" 200 512{ending}\n'
        for second, request in enumerate(requests)
        for address in ("192.0.2.1", "2001:db8::1")
    ]
    path = saved("".join(lines), "access.log")
    reading = report(path)
    assert list(reading.log) == [["/cart", "/site.css", "/pay"]] * 2
    assert reading.rejections.select("line", "reason").row(0) == (5, "not a web request")
    assert sessions(path, drop=hints(path)["assets"].drop) == [["/cart", "/pay"]] * 2
    assert sessions(path, operation=["method", "path"])[0][-1] == "POST:/pay"


@pytest.mark.parametrize("separator", [" ", "\t"])
def test_a_w3c_log_is_named_by_its_fields_line(saved, separator):
    rows = [f"{time} {user} /{name[:4]}\n".replace(" ", separator) for user, name, time in EVENTS]
    path = saved("#Version: 1.0\n#Fields: date time c-ip cs-uri-stem\n" + "".join(rows), "u_ex.log")
    assert sessions(path) == [["/Open", "/Save"]] * 4


def test_a_table_with_no_header_shows_its_columns_and_is_not_taken_for_sessions(saved):
    path = saved("ann\tOpen\t1773478805\nann\tSave\t1773478865\n", "log.txt")
    assert "2 is 'Open'" in refusal(path)
    assert hints(path, operation="2")["no-time"].option == "--time 3"


def test_columns_that_were_passed_over_are_pointed_out_until_the_user_decides(saved):
    path = saved(table("who,event,logged on"))
    assert {kind: hint.option for kind, hint in hints(path).items()} == {
        "no-user": "--user COL",
        "no-time": "--time 'logged on'",
    }
    assert not hints(path, user="who", time="logged on") and not hints(path, user="none", time="none")


def test_the_preview_shows_doubts(site):
    page = site.owner.post("/import", files={"files": ("log.csv", table("who,event,logged on"))})
    assert "each file is read as one person" in page.text


@pytest.mark.parametrize(("session", "kind"), [("NULL", "placeholder"), ("1.77348E+12", "rounded")])
def test_ids_that_join_unrelated_events_are_pointed_out(saved, session, kind):
    assert set(hints(saved(table("user,event,time,session", "{0},{1},{2}," + session)))) == {kind}


def test_sessions_of_one_event_are_pointed_out(saved):
    assert "lone" in hints(saved("Open\nSave\n" * 6, "log.txt"))


def test_a_rule_that_matches_nothing_is_pointed_out(saved):
    path = saved(table("user,event,time"))
    assert "'open file'" in hints(path, drop="open file")["idle-rule"].message
    assert not hints(path, rename="Open*=Start", drop="Start")


def test_a_vendors_session_column_is_shown_as_the_file_spells_it(saved):
    path = saved("event_name,user_pseudo_id,event_timestamp,ga_session_id\nOpen,u,1773478805000000,7\n")
    assert report(path).columns["session"] == "ga_session_id"


def test_a_sign_in_page_and_a_broken_recipe_are_named_as_such(saved):
    assert "web page" in refusal(saved("<!DOCTYPE html>\n<html><body>Sign in<br></body></html>"))
    with pytest.raises(InputError, match="line 2"):
        Recipe.from_json('{"drop": [\n"Crop",]}')
