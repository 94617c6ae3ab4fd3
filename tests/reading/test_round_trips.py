"""Sessions written to each format come back as they were, across block and batch edges."""

import csv
import io
import json
import unicodedata
from datetime import datetime, timedelta
from xml.sax.saxutils import quoteattr

import pandas as pd
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from taskmine.reading.table import PADDING
from tests.reading.helpers import json_lines, refusal, report

LETTERS = st.sampled_from("ab é中😀,;\t\"'\\{}[]<>&=\n#")
NAMES = st.one_of(
    st.sampled_from(["007", "7", "NA", "null", "1.0", "true"]), st.text(LETTERS, min_size=1, max_size=8)
)
NAMES = NAMES.map(lambda name: unicodedata.normalize("NFC", name).strip(PADDING)).filter(bool)
SESSIONS = st.lists(st.lists(NAMES, min_size=1, max_size=6), min_size=1, max_size=8)


def events(sessions):
    start = datetime(2026, 3, 1)
    return [
        {"session": f"0{number}", "event": name, "time": start + timedelta(seconds=step)}
        for number, session in enumerate(sessions)
        for step, name in enumerate(session)
    ]


def records(sessions):
    return [
        {"context": {"session_id": row["session"]}, "event": row["event"], "time": str(row["time"])}
        for row in events(sessions)
    ]


def delimited(sessions, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **dialect).writerows(
        [("session", "event", "time"), *(row.values() for row in events(sessions))]
    )
    return buffer.getvalue()


def binary(sessions, method):
    buffer = io.BytesIO()
    getattr(pl.DataFrame(events(sessions)), method)(buffer)
    return buffer.getvalue()


def xes(sessions):
    event = '<event><string key="concept:name" value={}><int key="concept:name" value="0"/></string></event>'
    traces = ("".join(event.format(quoteattr(name)) for name in session) for session in sessions)
    return (
        "<log>"
        + "".join(f'<trace><string key="concept:name" value="same"/>{trace}</trace>' for trace in traces)
        + "</log>"
    )


def spmf(sessions):
    names = sorted({name for session in sessions for name in session})
    lines = [f"@ITEM={number}={name}" for number, name in enumerate(names)]
    return "\n".join(
        lines + ["".join(f"{names.index(name)} -1 " for name in session) + "-2" for session in sessions]
    )


WRITERS = {
    "csv": delimited,
    "tsv": lambda sessions: delimited(sessions, delimiter="\t"),
    "quoted": lambda sessions: delimited(sessions, delimiter=";", quoting=csv.QUOTE_ALL),
    "json lines": lambda sessions: json_lines(records(sessions)),
    "json array": lambda sessions: json.dumps(records(sessions), ensure_ascii=False),
    "wrapped json": lambda sessions: json.dumps(
        {"page": [1], "data": records(sessions), "next": {}}, indent=1
    ),
    "indented records": lambda sessions: "".join(
        json.dumps(record, indent=1) for record in records(sessions)
    ),
    "json lists": json_lines,
    "list of lists": json.dumps,
    "sessions --json": lambda sessions: json.dumps(
        {"sessions": [{"id": "1", "operations": each} for each in sessions]}
    ),
    "lists of events": lambda sessions: json_lines(
        {"session": number, "events": [{"name": name} for name in each]}
        for number, each in enumerate(sessions)
    ),
    "lists in cells": lambda sessions: pl.DataFrame({"Actions": map(json.dumps, sessions)}).write_csv(),
    "parquet": lambda sessions: binary(sessions, "write_parquet"),
    "excel": lambda sessions: binary(sessions, "write_excel"),
    "xes": xes,
    "spmf": spmf,
}


@pytest.mark.parametrize("format", WRITERS)
@settings(max_examples=8, suppress_health_check=list(HealthCheck))
@given(sessions=SESSIONS)
def test_sessions_survive_each_format(saved, tiny_blocks, format, sessions):
    if format in (
        "spmf",
        "excel",
    ):  # SPMF cannot hold a line break, and a cell that starts with = is a formula.
        sessions = [[name.replace("\n", "n").replace("=", "e") for name in each] for each in sessions]
    assert list(report(saved(WRITERS[format](sessions), "log")).log) == sessions


@settings(max_examples=8)
@given(SESSIONS)
def test_sessions_survive_frames(sessions):
    rows = events(sessions)
    frames = (
        pl.DataFrame(rows).lazy(),
        pd.DataFrame(rows).set_index("session"),
        pd.DataFrame({"operations": sessions}),
    )
    assert [list(report(frame).log) for frame in frames] == [sessions] * 3


def test_pandas_ids_that_turned_into_floats_or_are_mixed_stay_ids():
    log = report(
        pd.DataFrame({"user": [7, None, 7], "session": [1, 1, "b"], "event": pd.Categorical(["A", "B", "C"])})
    ).log
    assert (list(log), log.users.to_list(), log.session_ids.to_list()) == (
        [["A", "B"], ["C"]],
        ["7", "7"],
        ["1", "b"],
    )


@pytest.mark.parametrize("separator", [" ", "\t", ", ", ";", " -> ", "|"])
def test_one_session_per_line_or_row(saved, separator):
    sessions = [["Open", "Crop", "Save"], ["Open"], ["New", "Save"]]
    lines = [separator.join(session) for session in sessions]
    assert list(report(saved("\n\n".join(lines), "log.txt")).log) == sessions
    table = pl.DataFrame({"user": ["u"] * 3, "journey": lines}).write_csv()
    assert list(report(saved(table), operation="journey", format="rows").log) == sessions


def test_a_session_may_be_spread_over_numbered_columns(saved):
    log = report(saved("id,Step 1,Step 2,Step 3,plan\na,Open,Crop,,pro\n,,,,\nb,New,Paste,Save,free\n")).log
    assert (list(log), log.session_ids.to_list()) == (
        [["Open", "Crop"], ["New", "Paste", "Save"]],
        ["a", "b"],
    )
    assert log.attributes.columns == ["plan"]
    assert list(report(saved("Open,Crop\nNew,Save\n"), format="rows").log) == [
        ["Open", "Crop"],
        ["New", "Save"],
    ]


def test_a_plural_name_alone_does_not_make_a_cell_a_session(saved):
    assert list(report(saved("session,actions\na,Image Size\na,Save As\n")).log) == [
        ["Image Size", "Save As"]
    ]
    assert "--operation" in refusal(saved("session,sequence,what\na,1,Open\na,2,Crop\n"))
