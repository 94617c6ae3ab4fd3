import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from taskmine.web.steps import Fold, Marker, Step

NAMES = tuple("ABCXYZ")
MARKER = Marker(NAMES, members=frozenset({0, 1, 2}))


def coded(text):
    return np.array([NAMES.index(letter) for letter in text], np.int32)


def spelt_out(pieces, events):
    """The text that is left once every fold has been opened."""
    return "".join(
        piece.name * piece.count
        if isinstance(piece, Step)
        else spelt_out(MARKER.unfold(events, piece.start, piece.stop, piece.place, most=2), events)
        for piece in pieces
    )


def test_repeats_context_and_long_gaps_fold():
    excerpt = MARKER.excerpt(coded("XYXYXYZ" + "AAAXBXYZXYC" + "X"), 7, 18)
    assert excerpt.before == [Fold(0, 4, "before"), *(Step(name, 1, "other") for name in "XYZ")]
    assert excerpt.inside == [
        Step("A", 3, "member"),
        Step("X", 1, "outlier"),
        Step("B", 1, "member"),
        Fold(12, 17, "inside", "gap"),
        Step("C", 1, "member"),
    ]
    assert excerpt.after == [Step("X", 1, "other")]


@given(*[st.text("ABCXYZ", min_size=least, max_size=80) for least in (0, 1, 0)])
def test_folding_loses_no_event(before, inside, after):
    events = coded(before + inside + after)
    excerpt = MARKER.excerpt(events, len(before), len(before + inside))
    assert [spelt_out(part, events) for part in vars(excerpt).values()] == [before, inside, after]


def test_a_window_of_a_million_events_is_drawn_short():
    events = np.tile(coded("ABXC"), 250_000)
    assert len(MARKER.excerpt(events, 0, len(events)).inside) < 25
