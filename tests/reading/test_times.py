from datetime import UTC, datetime, timedelta, timezone

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taskmine.reading.times import parse_times, style_of
from tests.reading.helpers import refusal, report, sessions

MOMENT = datetime(2026, 3, 14, 15, 9, tzinfo=UTC)
SECONDS = int(MOMENT.timestamp())


def parsed(*values, zone="UTC"):
    column = pl.Series(values)
    times = parse_times(column, style_of(column), zone).select(pl.coalesce("day_first", "month_first"))
    return times.to_series().cast(pl.Datetime("us", "UTC")).to_list()


@pytest.mark.parametrize(
    "written",
    [
        *(
            "2026-03-14T15:09:00Z",
            "2026-03-14 15:09",
            "2026-03-14 15:09:00.000000 UTC",
            "2026-03-14 15:09:00,000",
        ),
        *(
            "2026-03-14T20:39:00+05:30",
            "2026-03-14 10:09:00 -0500",
            "2026-03-14 16:09:00+01",
            "2026/3/14 15:09",
        ),
        *(
            "2026-03-14T16:09:00+01:00[Europe/Berlin]",
            "2026-03-14 15:09:00 +0000 UTC",
            "2026-03-14 08:09 PDT",
        ),
        *("20260314T150900Z", "20260314150900", "202603141509", "2026-03-14_15-09-00", "2026年3月14日 15:09"),
        *(
            "14/03/2026 15:09",
            "14.03.26, 15:09",
            "14.3.2026 15.09.00",
            "3/14/2026 3:09 PM",
            "03-14-2026 03:09:00pm",
        ),
        *(
            "14 Mar 2026 15:09",
            "14-MAR-26 03.09.00.000 PM",
            "March 14th, 2026 at 3:09 p.m.",
            "14. März 2026 15:09",
        ),
        *("Sat, 14 Mar 2026 15:09:00 GMT", "Sat Mar 14 15:09:00 UTC 2026", "[14/Mar/2026:08:09:00 -0700]"),
        *("Sat Mar 14 2026 16:09:00 GMT+0100 (Central European Time)", "15:09 14/03/2026", "46095.63125"),
        *(
            SECONDS,
            SECONDS * 10**3,
            SECONDS * 10**6,
            SECONDS * 10**9,
            float(SECONDS),
            f"{SECONDS}000",
            f"{SECONDS},0",
        ),
        MOMENT,
    ],
    ids=str,
)
def test_the_usual_spellings(written):
    assert parsed(written) == [MOMENT]


@pytest.mark.parametrize(
    "written", ["unknown", "2026-02-30 10:00:00", "2026-03-14 25:00", "0", "0001-01-01", "10:00", "09:00.0"]
)
def test_what_is_no_time_is_not_made_into_one(written):
    assert parsed("2026-03-14 15:09:00", written, "14/03/2026 15:09") == [MOMENT, None, MOMENT]


@settings(max_examples=30)
@given(
    st.lists(st.datetimes(datetime(1975, 1, 1), datetime(2200, 1, 1)), min_size=1, max_size=6),
    st.integers(-12 * 60, 14 * 60),
    st.sampled_from(["%Y-%m-%dT%H:%M:%S.%f%z", "%d %B %Y %I:%M:%S.%f %p %z", "%Y/%m/%d %H:%M:%S,%f %z"]),
)
def test_any_moment_survives_being_written(moments, minutes, spelling):
    moments = [moment.replace(tzinfo=timezone(timedelta(minutes=minutes))) for moment in moments]
    assert parsed(*(moment.strftime(spelling) for moment in moments)) == moments


def test_the_time_zone_applies_only_to_times_that_name_none():
    written = ("2026-03-14 16:09:00", "2026-03-14T15:09:00Z", "14/03/2026 16:09", str(SECONDS))
    assert parsed(*written, zone="Europe/Berlin") == [MOMENT] * 4


def test_nanoseconds_order_events(saved):
    rows = "".join(f"a,{name},2026-03-14T15:09:00.00000000{digit}Z\n" for name, digit in ("B2", "C3", "A1"))
    assert sessions(saved("session,event,time\n" + rows)) == [["A", "B", "C"]]


def test_a_date_column_and_a_clock_column_make_one_time(saved):
    path = saved(
        "Date,Time,User,Action\n14/03/2026,00:05,u,Crop\n13/03/2026,23:50,u,Open\n14/03/2026,9:00,u,Print\n"
    )
    assert sessions(path) == [["Open", "Crop"], ["Print"]]


def test_one_late_date_settles_the_order_of_all_the_earlier_ones(saved, tiny_blocks):
    rows = "u,Open,01/02/2026 23:50\n" * 60 + "u,Crop,01/03/2026 00:05\n"
    early, late = (
        saved("user,event,time\n" + rows, "1.csv"),
        saved("user,event,time\nv,Open,01/13/2026 10:00\n", "2.csv"),
    )
    assert "--month-first" in refusal(early)
    assert report([early, late]).log.lengths.tolist() == [61, 1]
    assert report(early, day_first=True).log.lengths.tolist() == [60, 1]


def test_dates_that_disagree_are_shown(saved):
    path = saved("user,event,time\nu,A,13/01/2026\nu,B,01/14/2026\nu,C,13/01/2026\n")
    assert "'13/01/2026'" in refusal(path) and "'01/14/2026'" in refusal(path)
    assert report(path, day_first=True).rejections["line"].to_list() == [3]
