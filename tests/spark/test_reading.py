"""Spark gives the sessions, ids, order and row counts of a single machine."""

import gzip
import json
import random
from datetime import datetime, timedelta

import polars as pl
import pytest

from taskmine import TaskmineError, spark
from taskmine.reading import ReadingOptions, read_with_report

pytestmark = pytest.mark.slow


def messy_events(rows=4_000):
    """Tied times, ids that users share, rows with no session, user or name, and repeats in other sessions."""
    rng = random.Random(3)
    start = datetime(2026, 3, 1)
    return pl.DataFrame(
        {
            "id": str(rng.randrange(rows * 5)),
            "time": start + timedelta(minutes=row // 8 * 40),
            "user": rng.choice([None, "Zoe\u0308", "Zo\u00eb", *"abc7"]),
            "session": rng.choice([None, str(row // 50), "7"]),
            "event": None
            if row % 97 == 96
            else rng.choice(["Open", "Crop, then save", "Noise", "007", "NA"]),
            "plan": rng.choice(["free", "pro"]),
        }
        for row in range(rows)
    )


def assert_same(source, on_spark=None, **options):
    expected = read_with_report(source, ReadingOptions(**options))
    with spark.read(source if on_spark is None else on_spark, **options) as log:
        found, whole = log.sample, expected.log
        assert log.reading.rows == expected.rows
        assert list(found) == list(whole)
        assert found.session_ids.to_list() == whole.session_ids.to_list()
        assert found.attributes.to_dict(as_series=False) == whole.attributes.to_dict(as_series=False)
        for name in ("users", "times"):
            own, other = getattr(found, name), getattr(whole, name)
            assert own is other is None or list(own) == list(other)
    return expected


@pytest.fixture
def split_files(session, monkeypatch):
    """Has Spark split these small files as it would large ones."""
    monkeypatch.setattr("taskmine.spark.sources.SMALL_FILE_BYTES", 0)
    session.conf.set("spark.sql.files.maxPartitionBytes", 70_000)
    yield
    session.conf.unset("spark.sql.files.maxPartitionBytes")


@pytest.fixture(params=["on disk", "fetched by Spark"])
def anywhere(request, session, monkeypatch):
    """Has Spark fetch these files too, as it would from Hadoop or S3."""
    if request.param != "on disk":
        monkeypatch.setattr("taskmine.spark.sources.LOCAL", "none:")


def test_files_in_several_formats_with_duplicates_and_a_recipe(anywhere, tmp_path):
    events, folder = messy_events(), tmp_path / "a [b] {c}, 100% d"
    folder.mkdir()
    events[:1_000].write_csv(folder / "part 2.csv")
    events[1_000:2_000].reverse().write_ndjson(folder / "part 10.jsonl")
    events[2_000:3_000].write_parquet(folder / "part 11.parquet")
    (folder / "part 12.csv.gz").write_bytes(gzip.compress(events[3_000:].write_csv().encode()))
    (folder / "_SUCCESS").touch()
    rows = assert_same(folder, event_id="id", drop="Noise", rename="007=Bond", where="plan=pro").rows
    assert rows.duplicate and rows.filtered and rows.rejected


def test_a_split_csv_file_with_a_title_sorted_newest_first_and_dates_settled_by_one_piece(
    split_files, tmp_path
):
    text = messy_events().reverse().write_csv(separator=";", datetime_format="%m/%d/%Y %H:%M")
    (tmp_path / "log.csv").write_text("Exported events\n\n" + text, "utf-8-sig", newline="\r\n")
    assert_same(tmp_path / "log.csv", session="none", gap="2h")


def test_large_json_lines_gzip_and_parquet(split_files, anywhere, tmp_path):
    events = messy_events(6_000)
    events[:2_000].write_ndjson(tmp_path / "1.jsonl")
    (tmp_path / "2.csv.gz").write_bytes(gzip.compress(events[2_000:4_000].write_csv().encode()))
    nanoseconds = events[4_000:].with_columns(pl.col("time").dt.cast_time_unit("ns"))
    nanoseconds.write_parquet(tmp_path / "3.parquet", row_group_size=500)
    assert_same(tmp_path)


def test_a_quoted_line_break_where_the_file_is_split_is_refused_and_not_misread(split_files, tmp_path):
    rows = "1,Open,\n" * 8_700 + '1,Type,"' + "a line\n" * 99 + '"\n' + "1,Save,\n" * 99
    (tmp_path / "log.csv").write_text("session,event,text\n" + rows)
    with pytest.raises(TaskmineError, match="quoted cell with a line break"):
        spark.read(tmp_path / "log.csv")


def test_partitions_that_turn_out_too_large_are_regrouped(session, tmp_path, monkeypatch):
    monkeypatch.setattr("taskmine.spark.shuffling.ROWS_PER_PARTITION", 700)
    messy_events().write_csv(tmp_path / "log.csv")
    assert_same(tmp_path / "log.csv")
    with spark.read(tmp_path / "log.csv") as log:
        assert log.partitions.getNumPartitions() == 6


def test_a_data_frame(session):
    events = messy_events().with_columns(pl.col("time").dt.replace_time_zone("UTC"))
    frame = session.createDataFrame(events.to_arrow(compat_level=pl.CompatLevel.oldest()))
    assert_same(events, frame, event_id="id")


def test_with_no_user_or_session_each_file_is_a_stream(session, tmp_path):
    for number, part in enumerate(messy_events(300).select("time", "event").iter_slices(100)):
        part.write_csv(tmp_path / f"{number}.csv")
    assert_same(tmp_path)


def test_the_sample_is_whole_sessions_and_depends_on_the_seed_but_not_on_the_files(session, tmp_path):
    events = messy_events()
    events.write_csv(tmp_path / "whole.csv")
    for number, part in enumerate(events.iter_slices(900)):
        part.write_parquet(tmp_path / f"{number}.parquet")

    def sessions_of(log):
        return dict(zip(log.session_ids, log, strict=True))

    def sample(source, seed):
        with spark.read(tmp_path / source, sample_sessions=100, seed=seed) as log:
            return sessions_of(log.sample)

    first = sample("whole.csv", 0)
    assert len(first) == 100
    assert first.items() <= sessions_of(read_with_report(events, ReadingOptions()).log).items()
    assert first == sample("*.parquet", 0) != sample("whole.csv", 1)


@pytest.mark.parametrize(
    ("files", "options", "advice"),
    [
        ({}, {}, "holds no log files"),
        ({"a.csv": ""}, {}, "is empty"),
        ({"a.csv": "foo,bar\n1,2\n"}, {}, "--operation"),
        ({"a.csv": "session,event\n1,A\n", "b.csv": "user,event\n1,A\n"}, {}, "cannot be one log"),
        ({"a.csv": "session,event,time\n1,A,never\n"}, {}, "rows were rejected"),
        ({"a.csv": "session,event\n1,A\n"}, {"drop": "*"}, "leave no events"),
        ({"a.csv": "session,event\n1,A\n"}, {"where": "plan=pro"}, "no attribute 'plan'"),
    ],
)
def test_bad_input_is_refused_in_a_sentence(session, tmp_path, files, options, advice):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(TaskmineError, match=advice):
        spark.read(tmp_path, **options)


@pytest.mark.shared_data
def test_the_shared_import_cases(session, shared):
    folder = shared / "cases" / "import"
    for case in json.loads((folder / "expected.json").read_text()):
        if "sessions" in case:
            assert sorted(assert_same(folder / case["file"]).log) == sorted(case["sessions"])
        else:
            with pytest.raises(TaskmineError, match=case["refusal_mentions"]):
                spark.read(folder / case["file"])
