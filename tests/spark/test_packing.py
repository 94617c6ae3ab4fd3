"""What travels between executors comes back as it was."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from taskmine.reading import ReadingOptions

FRAME = pl.DataFrame(
    {
        "name": pl.Series(["b", None, "a", "b"], dtype=pl.Categorical),
        "blank": pl.Series([None] * 4, dtype=pl.Categorical),
        "time": [2**63 - 1, -(2**63), 0, 5],
        "some times": [7, None, 3, None],
        "key": pl.Series([2**64 - 1, 0, 1, 1], dtype=pl.UInt64),
    }
)
MANY_NAMES = pl.DataFrame({"name": pl.int_range(70_000, eager=True).cast(pl.String).cast(pl.Categorical)})


@pytest.mark.slow
@pytest.mark.parametrize(
    "frame", [FRAME, FRAME[1:2], FRAME[:0], MANY_NAMES], ids=["all", "one", "none", "many"]
)
def test_a_frame_survives_packing(installed, frame):
    from taskmine.spark.shuffling import pack, unpack

    assert_frame_equal(unpack(pack(frame)), frame)


def test_only_json_with_a_record_on_each_line_may_be_split():
    from taskmine.spark.sources import preamble_of

    lines = b'{"session": 1, "event": "Open"},\n' * 50
    assert preamble_of("log.json", lines, ReadingOptions()) == b""
    assert preamble_of("log.json", b"[\n" + lines, ReadingOptions()) is None
