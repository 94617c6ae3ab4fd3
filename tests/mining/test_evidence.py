from statistics import median

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from taskmine import Log
from taskmine.mining.evidence import score, supporting, windows
from tests import naive
from tests.mining.samples import TABLE_3


def windows_of(session, members):
    return windows(list(map(ord, session)), list(map(ord, members)))


@pytest.mark.parametrize(
    ("members", "expected"),
    [
        ("ABC", [[(0, 11)], [(4, 13)], [(5, 13)]]),
        ("DEF", [[(11, 16)], [], [(0, 5)]]),
        ("ABCDEF", [[(0, 16)], [], [(0, 13)]]),
    ],
)
def test_the_windows_of_table_3(members, expected):
    assert [windows_of(session, members)[1] for session in TABLE_3] == expected


def test_equally_good_windows_are_all_given():
    assert windows_of("ABxBAxxAB", "AB") == (0, [(0, 2), (3, 5), (7, 9)])


@given(
    st.lists(st.text("ABCDx", min_size=1, max_size=25), min_size=1, max_size=5),
    st.sets(st.sampled_from("ABCD"), min_size=1),
)
def test_evidence_matches_brute_force(sessions, members):
    held = {place: session for place, session in enumerate(sessions) if members <= set(session)}
    support = supporting(Log.from_sessions(sessions), sorted(members))
    assert support.sessions.tolist() == list(held)
    assert support.outliers.tolist() == [naive.outliers(session, members) for session in held.values()]
    for session in held.values():
        assert windows_of(session, members) == (
            naive.outliers(session, members),
            naive.windows(session, members),
        )


@given(st.lists(st.integers(0, 9), min_size=1))
def test_the_score_is_the_size_less_the_median(outliers):
    assert score("cohesion", 4, np.bincount(outliers)) == 4 - median(outliers)


def test_a_pattern_may_have_over_64_members():
    names = [f"step{number}" for number in range(100)]
    log = Log.from_sessions([names, names[:99], [*names[:70], "x", "x", *names[70:]]])
    support = supporting(log, names)
    assert (support.sessions.tolist(), support.outliers.tolist()) == ([0, 2], [0, 2])


def test_an_unknown_operation_has_no_support():
    assert len(supporting(Log.from_sessions(TABLE_3), ["A", "?"]).sessions) == 0
