"""Damaged files either read, with every row accounted for, or are refused in words."""

import json
import random
from contextlib import suppress
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taskmine.errors import InputError
from taskmine.reading.times import parse_times
from tests.reading.helpers import report
from tests.reading.test_round_trips import WRITERS

SEEDS = {path.name: path.read_bytes() for path in sorted((Path(__file__).parent / "cases").glob("[!.]*"))}
SEEDS |= {name: write([["Open", 'a "b", c'], ["Crop", "é", "Crop"]]) for name, write in WRITERS.items()}
SEEDS["lines.txt"] = "Open Crop\nNew Open Save\n"
SEEDS["access.log"] = '192.0.2.1 - ann [14/Mar/2026:09:00:00 +0100] "GET /a?b=1 HTTP/1.1" 200 5\n' * 4
SEEDS["w3c.log"] = "#Fields: date time c-ip cs-uri-stem\n" + "2026-03-14 09:00:00 192.0.2.1 /a\n" * 4
SPLINTERS = [
    *(bytes([byte]) for byte in b"\"'\\,;\t\n\r{}[]<>: -0\0\xff"),
    b"null",
    b"-2",
    b"1e999",
    b"9" * 30,
    b"*",
    b"x\x9c",
]


def damaged(content, rng):
    data = bytearray(content.encode() if isinstance(content, str) else content)
    for _ in range(rng.randint(1, 4)):
        start, other = rng.randrange(len(data) + 1), rng.randrange(len(data) + 1)
        length = rng.choice([0, 0, 1, 1, 5, 40, len(data)])
        data[start : start + length] = rng.choice([b"", rng.choice(SPLINTERS), data[other : other + 30]])
    return bytes(data)


@pytest.mark.parametrize(
    "rounds", [range(1), pytest.param(range(1, 40), marks=pytest.mark.slow)], ids=["few", "many"]
)
@pytest.mark.parametrize("name", SEEDS)
def test_a_damaged_file_never_crashes_the_reader(saved, name, rounds):
    for seed in rounds:
        with suppress(InputError):
            reading = report(saved(damaged(SEEDS[name], random.Random(f"{name}{seed}")), name))
            assert reading.log.lengths.min() > 0 and all(reading.log.operations)
            json.dumps([hint.message for hint in reading.hints])


@settings(max_examples=20)
@given(
    st.lists(st.text("0123456789:-/., TZ+apmMar[]e٣²", max_size=30), min_size=20, max_size=60),
    st.sampled_from(["written", "clock", "epoch", "counter", "serial", "compact"]),
)
def test_any_text_is_a_time_or_is_not(values, style):
    assert parse_times(pl.Series(values), style, "America/New_York").height == len(values)
