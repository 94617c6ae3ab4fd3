import json
from pathlib import Path

import polars as pl
import pytest

from tests.reading.helpers import json_lines, refusal, report, sessions

CASES = Path(__file__).parent / "cases"


def test_odd_records_cost_only_themselves(saved):
    lines = [
        '{"session": 7, "ui": {"button": "Open"}}',
        "",
        '{"session": "7", "ui": {"button": "Cr',
        '{"session": 7.0, "ui": "{\\"button\\": \\"Blur\\"}", "x": NaN}',
        '{"session": 7, "ui": [1]}',
        '{"session": 7, "ui": {"button": 3}},',
    ]
    reading = report(saved("\n".join(lines), "log.jsonl"), operation="ui.button")
    assert list(reading.log) == [["Open", "Blur", "3"]]
    assert reading.rejections.select("line", "reason").rows() == [(3, "not valid JSON"), (5, "no operation")]


def test_a_stray_value_in_an_array_is_rejected_with_its_line(saved):
    reading = report(saved('[\n{"event": "A"},\n{"event":\n"B"}, 5,\n{"other": 1}, {"event": "C"}\n]'))
    assert (list(reading.log), reading.rejections["line"].to_list()) == ([["A", "B", "C"]], [4, 5])


def test_a_rare_field_can_be_named(saved):
    records = [{"event": "click"}] * 3001
    records[1777] = {"event": "click", "on": {"id": "Buy"}}
    assert report(saved(json_lines(records)), operation=["event", "on.id"]).log.operations == (
        "click",
        "click:Buy",
    )


@pytest.mark.parametrize("vendor", ["mixpanel", "segment", "posthog", "ga4"])
@pytest.mark.parametrize("form", ["array", "parquet", "json in cells"])
def test_an_export_reads_alike_in_other_containers(saved, vendor, form):
    original = CASES / f"{vendor}.jsonl"
    records = [json.loads(line) for line in original.read_text().splitlines()]
    path = saved(json.dumps(records, indent=2))
    if form == "parquet":
        pl.DataFrame(records).write_parquet(path)
    elif form == "json in cells" and vendor != "ga4":
        cells = [
            {key: json.dumps(value) if isinstance(value, dict) else value for key, value in record.items()}
            for record in records
        ]
        pl.DataFrame(cells).write_csv(path)
    reading = report(path)
    assert (reading.format, list(reading.log)) == (vendor, sessions(original))


def test_a_vendors_field_is_read_even_if_it_first_appears_late(saved, tiny_blocks):
    def record(number, event, **properties):
        fields = {"uuid": number, "event": event, "distinct_id": "u", "timestamp": "2026-03-01T10:00:00Z"}
        return fields | {"properties": json.dumps({"$lib": "web", **properties})}

    late = record(99, "$pageview", **{"$session_id": "s", "$pathname": "/pay"})
    assert sessions(saved(json_lines([*(record(n, "Sync") for n in range(40)), late]))) == [
        ["Sync"] * 40,
        ["/pay"],
    ]


def test_mixpanel_rows_with_no_insert_id_are_real_repeats_and_units_may_mix(saved):
    times = (1772359200, 1772359200, 1772359201000)
    records = [{"event": "Crop", "properties": {"time": time, "distinct_id": "u"}} for time in times]
    assert sessions(saved(json_lines(records))) == [["Crop"] * 3]


def test_a_table_with_segments_column_names_but_not_its_types_is_no_export(saved):
    path = saved("type,message_id,user_id,timestamp,action\ntext,1,u,5,Send\ntext,1,u,6,Edit\n")
    assert sessions(path) == [["Send", "Edit"]]
    assert "not an export from Amplitude" in refusal(path, format="amplitude")


def test_options_override_a_vendors_row():
    assert sessions(CASES / "posthog.jsonl", session="none") == [["/cart", "coupon applied"], ["/pay"]]


def test_snowplow_survives_a_title_and_another_separator(saved):
    text = "Export\n" + (CASES / "snowplow.tsv").read_text().replace("\t", ";")
    assert sessions(saved(text)) == [["filter", "link_click"]]


def test_xes_keeps_document_order_and_events_with_no_time(saved):
    event = '<event><string key="concept:name" value="{}"/>{}</event>'
    stamp = '<date key="time:timestamp" value="2026-03-0{}T10:00:00Z"/>'
    events = [event.format("A", ""), event.format("B", stamp.format(2)), event.format("C", stamp.format(1))]
    log = report(saved(f"<log><trace>{''.join(events)}</trace><trace/></log>")).log
    assert list(log) == [["A", "B", "C"]] and log.times[0] == log.times[1] > log.times[2]
