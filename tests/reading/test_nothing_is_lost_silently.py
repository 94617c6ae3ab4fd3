"""Files that could be misread without any row being rejected."""

import json

import pytest

from tests.reading.helpers import refusal, report, sessions


def events(*names):
    return [{"session": "a", "event": name} for name in names]


@pytest.mark.parametrize("first", [1, 40], ids=["the longest last", "the longest first"])
def test_several_lists_of_events_are_refused(saved, tiny_blocks, first):
    days = {"2026-03-01": events(*["Open"] * first), "2026-03-02": events("Crop", "Save")}
    assert "several lists" in refusal(saved(json.dumps(days), "log.json"))


def test_a_list_of_something_else_may_stand_beside_the_events(saved):
    reply = {"users": [{"name": "a"}], "data": events("Open", "Crop"), "links": [{"event": "next"}]}
    assert sessions(saved(json.dumps(reply), "log.json")) == [["Open", "Crop"]]


def test_a_name_in_brackets_is_no_list(saved):
    path = saved(
        'session,actions\na,Open > Crop\nb,[Beta] Open > Crop\nc,"[""Open"", ""Save""]"\nd,Open > Save\n'
    )
    assert sessions(path) == [["Open", "Crop"], ["[Beta] Open", "Crop"], ["Open", "Save"], ["Open", "Save"]]


def test_half_an_emoji_in_a_list_is_read(saved):
    assert sessions(saved('session,actions\na,"[""A\\ud83d"", ""B""]"\n')) == [["A?", "B"]]


def test_inch_marks_in_tab_separated_text_join_no_rows(saved):
    path = saved('session\tevent\tterm\na\tOpen\t"red\na\tCrop\tx\na\tSave\ttv 55"\na\tPrint\t"two\nlines"\n')
    assert sessions(path) == [["Open", "Crop", "Save", "Print"]]


def test_a_long_quoted_cell_is_read_beside_an_odd_row(saved):
    path = saved(f'session,event,note\na,Open,"{"x," * 70_000}"\na,Crop,"two\nlines"\n')
    assert sessions(path) == [["Open", "Crop"]]


@pytest.mark.parametrize("header", ["event,session,plan", "session,country,event"])
def test_a_later_header_that_moves_the_columns_is_refused(saved, header):
    joined = f"session,event,plan\na,Open,pro\na,Crop,pro\n{header}\nx,y,z\n"
    assert "line 4: the header comes again" in refusal(saved(joined))


def test_a_server_log_whose_fields_change_is_refused(saved):
    part = "#Fields: date time c-ip cs-uri-stem\n2026-03-13 10:00:00 1.1.1.1 /a\n"
    assert sessions(saved(part * 2, "same.log")) == [["/a", "/a"]]
    other = "#Fields: date time cs-uri-stem c-ip\n2026-03-13 10:00:01 /b 1.1.1.1\n"
    assert "line 3: the columns change" in refusal(saved(part + other, "other.log"))


def test_an_hour_that_the_clocks_skip_does_not_settle_day_or_month_first(saved):
    path = saved("user,event,time\nu,Open,08/03/2026 01:50\nu,Crop,08/03/2026 02:10\n")
    assert "day or the month first" in refusal(path, timezone="America/New_York")
    assert sessions(path, timezone="America/New_York", day_first=True) == [["Open", "Crop"]]


@pytest.mark.parametrize(("column", "count"), [("time", 1), ("date", 2)])
def test_whole_numbers_are_days_only_in_a_column_of_dates(saved, column, count):
    assert len(sessions(saved(f"user,event,{column}\nu,Open,46000\nu,Crop,46002\n"))) == count


@pytest.mark.parametrize("day", ["3/13/2026 0:00", "13/03/2026 12:00:00 AM", "2026-03-13T00:00:00.000Z"])
def test_a_date_at_midnight_takes_its_clock_from_the_time_column(saved, day):
    path = saved(
        f"date,time,user,event\n{day},10:00:05,u,Crop\n{day},10:00:00,u,Open\n{day},15:00:00,u,Save\n"
    )
    assert sessions(path) == [["Open", "Crop"], ["Save"]]


def test_a_header_may_name_an_offset(saved):
    reading = report(saved("Performed By,Event,Time (GMT+05:30)\nu,Open,2026-03-13 10:00\n"))
    assert reading.columns == {"operation": "Event", "user": "Performed By", "time": "Time (GMT+05:30)"}


def test_a_column_of_addresses_is_offered_as_the_user(saved):
    [doubt] = report(saved("Rep,Event\na@example.com,Open\nb@example.com,Crop\n")).doubts
    assert doubt.option == "--user Rep"


def test_a_cleared_sheet_is_called_empty(saved):
    assert "empty" in refusal(saved(",,\n,,\n"))
