import csv
import io

import polars as pl
import pytest

from taskmine import spreadsheet
from taskmine.spreadsheet import to_csv


def cells(table):
    return list(csv.reader(io.StringIO(to_csv(table))))


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("=1+1", "'=1+1"),
        ("+1+1", "'+1+1"),
        ("-1+1", "'-1+1"),
        ("@SUM(A1)", "'@SUM(A1)"),
        ("\t=1", "' =1"),
        ("＝1", "'＝1"),
        ("a;=1", "a;'=1"),
        ("red\x1b[31m\r\n", "red [31m  "),
        ("-1", "-1"),
        ('Crop, "free"', 'Crop, "free"'),
    ],
)
def test_text_stays_text_in_cells_and_headers(text, written):
    assert cells(pl.DataFrame({text: [text]})) == [[written], [written]]


def test_numbers_lists_categories_and_gaps():
    table = pl.DataFrame(
        {"n": [-2.5, None], "list": [["=a", "b"], []], "kind": pl.Series(["=x", None], dtype=pl.Categorical)}
    )
    assert cells(table) == [["n", "list", "kind"], ["-2.5", "'=a, b", "'=x"], ["", "", ""]]


def test_a_long_table_has_one_header_and_an_empty_one_keeps_it(monkeypatch):
    monkeypatch.setattr(spreadsheet, "ROWS_PER_CHUNK", 2)
    table = pl.DataFrame({"n": range(5)})
    assert to_csv(table) == "n\n0\n1\n2\n3\n4\n"
    assert to_csv(table.clear()) == "n\n"
