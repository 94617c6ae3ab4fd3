"""Cutting a stream into occurrences and noise, in the way that saves most bits."""

import math
from typing import NamedTuple

import numpy as np

from taskmine.mining.budget import THREADS, Budget, spread
from taskmine.mining.compiled import Ints, kernel
from taskmine.mining.tasks.beam import Trellis, best_parses
from taskmine.mining.tasks.book import Book
from taskmine.mining.tasks.stream import END, Floats, Mask, pieces_of

SHORTEST_PIECE = 20_000  # Less is not worth a thread.

NO_BANS = np.empty(0, np.int32)


class Parse(NamedTuple):
    """Occurrences in ascending order, and for each position the step that explains it, or -1."""

    form: Ints
    start: Ints
    stop: Ints
    saved: Floats
    step: Ints

    @property
    def explained(self) -> Mask:
        return self.step >= 0


def parse(stream: Ints, book: Book, bans: Ints = NO_BANS) -> Parse:
    """`bans`, if given, names a form for each session that must not be used in it."""
    length, trellis = len(stream), best_parses(stream, book, bans)
    room = length // 2
    form, start, stop = np.empty((3, room), np.int32)
    found = Parse(form, start, stop, np.empty(room), np.full(length, -1, np.int32))
    first = _trace_back(stream, book, trellis, found, np.full(len(book.signatures), -1, np.int32))
    return Parse(form[first:], start[first:], stop[first:], found.saved[first:], found.step)


def parse_in_threads(stream: Ints, book: Book) -> Parse:
    if len(stream) < 2 * SHORTEST_PIECE:
        return parse(stream, book)
    bounds = np.append(0, np.flatnonzero(stream == END) + 1)
    size = max(SHORTEST_PIECE, len(stream) // (2 * THREADS) + 1)

    def parse_piece(piece: tuple[int, int]) -> Parse:
        start, stop = bounds[list(piece)].tolist()
        found = parse(stream[start:stop], book)
        return found._replace(start=found.start + start, stop=found.stop + start)

    parts = spread(parse_piece, pieces_of(bounds, size), Budget(math.inf))
    return Parse(*(np.concatenate(column) for column in zip(*parts, strict=True)))


@kernel
def _trace_back(stream: Ints, book: Book, trellis: Trellis, found: Parse, step_of: Ints) -> int:
    """Fill `found` from its end, and give the index of the first occurrence."""
    first, stop = len(found.form), len(stream)
    while stop > 0:
        form, start = trellis.form[stop], trellis.start[stop]
        if form < 0:
            stop -= 1
            continue
        first -= 1
        found.form[first], found.start[first], found.stop[first] = form, start, stop
        found.saved[first] = trellis.saved[stop] - trellis.saved[start]
        step = book.forms[form]["first"]
        while step < len(book.steps) and book.form_of[step] == form:
            step_of[book.steps[step]["operation"]] = step
            step += 1
        for position in range(start, stop):
            step = step_of[stream[position]]
            if step >= 0 and book.form_of[step] == form:
                found.step[position] = step
        stop = start
    return first
