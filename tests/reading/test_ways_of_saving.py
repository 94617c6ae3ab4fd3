"""A file saved another ordinary way gives the same sessions, or a message that names the cause."""

import bz2
import gzip
import io
import lzma
import unicodedata
import zipfile

import pytest
import xlsxwriter

from taskmine.reading.files import zstd
from tests.reading.helpers import refusal, report, sessions

HEADER = "session_id,event_name,timestamp\n"
BODY = "a,Größe ändern,2026-03-13 10:00:05\nb,Print,2026-03-13 11:00:00\na,Open,2026-03-13 10:00:00\n"
CLEAN = HEADER + BODY
SESSIONS = [["Open", "Größe ändern"], ["Print"]]


def quoted_with(mark, separator=","):
    return "".join(
        separator.join(mark + cell + mark for cell in line.split(",")) + "\n" for line in CLEAN.splitlines()
    )


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def workbook(sheets):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        for name, text in sheets.items():
            sheet = book.add_worksheet(name)
            for row, line in enumerate(text.splitlines()):
                sheet.write_row(row + 1, 1, line.split(","))
    return buffer.getvalue()


WAYS = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces and quotes": quoted_with('"', " "),
    "padded": CLEAN.replace(",", " , "),
    "all quoted": quoted_with('"'),
    "single quotes": quoted_with("'"),
    "a space before each quote": quoted_with('"', ", "),
    "a space after each quote": quoted_with('"', " ,"),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "a trailing separator": CLEAN.replace("\n", ",\n"),
    "a worded header": "Session ID,EVENT NAME,TimeStamp\n" + BODY,
    "titles": "sep=,\nEvent report\nUser,all\n\n" + CLEAN,
    "padded titles": "Events,,\n,,\n" + CLEAN,
    "a row of group names": "Who,Event,When\n" + CLEAN,
    "empty rows": HEADER + "\n,,\n   \n" + BODY.replace("\n", "\n\n"),
    "a repeated header": CLEAN.replace("b,Print", "\ufeff" + HEADER.upper() + "b,Print"),
    "separate accents": unicodedata.normalize("NFD", CLEAN),
    "utf-8 with a mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 with no mark": CLEAN.encode("utf-16-be"),
    "gzip": gzip.compress(CLEAN.encode()),
    "joined gzips": gzip.compress(HEADER.encode()) + gzip.compress(BODY.encode()),
    "zstd": zstd.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "a mac's zip": zipped(
        {"__MACOSX/._log.csv": b"\0\5\26\7", "README.txt": "Hello.", "logs/log.csv": CLEAN}
    ),
    "a workbook with notes": workbook({"Notes": "Made on,Monday", "Log": "Report\n\n" + CLEAN + HEADER}),
    "a zipped workbook": zipped({"log.xlsx": workbook({"Log": CLEAN})}),
}


@pytest.mark.parametrize("way", WAYS)
def test_the_sessions_and_row_counts_are_the_same(saved, way):
    reading = report(saved(WAYS[way], "log [1]*.dat"))
    assert (list(reading.log), reading.rows.read) == (SESSIONS, 3)


def test_an_old_encoding_is_named_rather_than_guessed(saved):
    path = saved(CLEAN.encode("cp1252"))
    assert "(line 2)" in refusal(path) and "--encoding" in refusal(path)
    assert sessions(path, encoding="cp1252") == SESSIONS


def test_two_sheets_of_events_need_a_choice(saved):
    path = saved(workbook({"March": CLEAN, "April": HEADER + "c,Undo,2026-04-01"}))
    assert "'March', 'April'" in refusal(path)
    assert sessions(path, sheet="april") == [["Undo"]]


def test_a_folder_is_one_log_whose_files_may_differ_in_form(saved, tmp_path):
    saved("session,event\na,Open\n", "part 2.csv")
    saved('{"Event": "Save", "Session": "a"}\n', "later/part 1.json")
    saved("EVENT;SESSION\nCrop;a\n", "part 10.csv")
    saved("", "_SUCCESS")
    saved("", "part 3.csv")
    assert sessions(tmp_path) == [["Save", "Open", "Crop"]]
    assert sessions([tmp_path / "part 2.csv"] * 2) == [["Open"]]


def test_files_that_disagree_on_having_times_are_not_mixed(saved):
    message = refusal([saved(CLEAN, "a.csv"), saved("session,event\na,Open\n", "b.csv")])
    assert "a.csv has a time column" in message and "b.csv has none" in message


def test_a_file_with_no_header_is_read_by_column_numbers(saved):
    assert sessions(saved(BODY), session="1", operation="2", time="3") == SESSIONS


def test_a_malformed_row_costs_only_itself_and_keeps_its_line_number(saved):
    rows = ['a,5" disk', 'a,"Two', 'lines"', 'a,"Unclosed', "a,Crop,extra", r'a,"Say \"hi\""', 'a,"Save"']
    reading = report(saved("Title\nsession,event\n" + "\n".join(rows)))
    assert list(reading.log) == [['5" disk', "Two\nlines", 'Say "hi"', "Save"]]
    assert reading.rejections.select("line", "text").rows() == [(6, 'a,"Unclosed'), (7, "a,Crop,extra")]


def test_a_pair_of_stray_quotes_does_not_swallow_the_rows_between(saved):
    assert sessions(saved('session,event\na,5" disk\na,Crop\na,7" disk\n')) == [
        ['5" disk', "Crop", '7" disk']
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (HEADER, "empty"),
        ("[]", "empty"),
        (bytes(range(256)) * 9, "binary"),
        (gzip.compress(CLEAN.encode())[:-12], "truncated"),
        (zstd.compress(CLEAN.encode())[:-9], "truncated"),
        (zipped({"log.csv": CLEAN})[:-30], "truncated"),
        (b"PAR1" + bytes(50), "Parquet"),
        ('[{"event": "Open"}, {"event": "Cr', "truncated"),
        ("<log><trace><event>", "truncated"),
        ("<?xml version='1.0'?><orders/>", "not an XES log"),
        ("Dear all.\nThe logs are attached, as promised.\nRegards.\n", "--operation"),
        (HEADER + "a,Open,soon\na,Crop,later\n", "--time"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_a_file_that_cannot_be_read_says_why_under_its_display_name(saved, content, cause):
    path = saved(content, "generated-name")
    message = refusal({"notes.txt": path})
    assert cause in message and "notes.txt" in message and "generated-name" not in message
