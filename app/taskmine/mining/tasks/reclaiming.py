"""A form taking back the steps at its start or end that its neighbours have been learnt with.

Where routines follow each other with no pause, a border can be learnt a few steps off.
"""

from collections.abc import Iterator

import numpy as np

from taskmine.mining.compiled import Ints, Longs, kernel
from taskmine.mining.tasks.forms import Form
from taskmine.mining.tasks.ledger import Ledger
from taskmine.mining.tasks.stream import END, Mask

ALWAYS = 0.9
FARTHEST = 12  # In events.
HEMMED_IN = 0.5  # A form is looked at if this share of its occurrences adjoin another on one side.


def reclaims(ledger: Ledger) -> Iterator[tuple[list[int], list[Form]]]:
    """Forms, and what they would become if one reached further over the events that always lie beside it."""
    owners, starts, stops = ledger.occurrences()
    adjoins, counts = starts[1:] == stops[:-1], np.bincount(owners)
    hemmed_in = [
        (int(index), direction)
        for direction, side in ((-1, owners[1:]), (1, owners[:-1]))
        for index in np.flatnonzero(np.bincount(side, adjoins, len(counts)) >= HEMMED_IN * counts)
    ]
    for index, direction in hemmed_in:
        for reach in _steady_reaches(ledger.stream, ledger.forms[index], direction):
            firsts, ends = _stretched(starts, stops, owners == index, reach, direction)
            old = np.unique(owners[(firsts != starts) | (ends != stops)]).tolist()
            if len(old) > 1:
                kept = [(owners == each) & (firsts < ends) for each in old]
                yield old, [new for own in kept if (new := ledger.fit(firsts[own], ends[own]))]


def _stretched(starts: Ints, stops: Ints, own: Mask, reach: Longs, direction: int) -> tuple[Ints, Ints]:
    """All occurrences, with the marked ones reaching that far and the others giving way."""
    starts, stops = starts.copy(), stops.copy()
    if direction < 0:
        starts[own] = np.minimum(starts[own], reach)
        stops[:-1] = np.minimum(stops[:-1], np.minimum.accumulate(starts[:0:-1])[::-1])
    else:
        stops[own] = np.maximum(stops[own], reach + 1)
        starts[1:] = np.maximum(starts[1:], np.maximum.accumulate(stops[:-1]))
    return starts, stops


def _steady_reaches(stream: Ints, form: Form, direction: int) -> Iterator[Longs]:
    """Step out from each occurrence's outermost constant step, while nearly all meet the same operation."""
    reach, constant = np.empty(form.count, np.int64), form.operations[form.present >= ALWAYS * form.count]
    _find_outermost(stream, form.starts, form.stops, constant, direction, reach)
    going = np.abs(reach) < len(stream)
    for _ in range(FARTHEST):
        beside = np.where(going, stream[(reach + direction) % len(stream)], END)
        usual = np.sort(beside)[len(beside) // 2]
        going = beside == usual
        if usual == END or np.count_nonzero(going) / len(going) < ALWAYS:
            return
        reach = reach + direction * going
        yield reach


@kernel
def _find_outermost(
    stream: Ints, starts: Ints, stops: Ints, steps: Ints, direction: int, reach: Longs
) -> None:
    """In each stretch, where the last of these steps lies in that direction. With none, off the stream."""
    for stretch in range(len(starts)):
        outermost = -len(stream)
        for position in range(starts[stretch], stops[stretch]):
            for step in steps:
                outermost = max(outermost, direction * position if stream[position] == step else outermost)
        reach[stretch] = direction * outermost
