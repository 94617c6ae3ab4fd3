"""Cutting a stream into occurrences and noise, in the way that saves most bits."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from taskmine.log import offsets_of
from taskmine.mining.budget import THREADS, Budget, spread
from taskmine.mining.compiled import Ints, Longs, Words, kernel, subroutine
from taskmine.mining.tasks.forms import INVERSION_BITS, PLACING_BITS, STEP, Code, add_step
from taskmine.mining.tasks.stream import END, Floats, Mask, Records, pieces_of

BEAM_BITS = 8.0  # An attempt this far behind a rival is given up.
LATEST_OPENING_BITS = 12.0
LONGEST_GAP = 4  # Outliers in a row.
MOST_ATTEMPTS = 4096
SHORTEST_PIECE = 20_000  # Less is not worth a thread.

FORM = np.dtype(
    [
        ("first", np.int64),
        ("strictness", np.int64),
        ("outlier_bits", np.float64),
        ("closing_bits", np.float64),
    ]
)
# An occurrence that has begun and may yet end.
ATTEMPT = np.dtype(
    [
        ("form", np.int32),
        ("start", np.int32),
        ("distinct", np.int32),
        ("gap", np.int32),
        ("loop_to", np.int64),
        ("loop_bits", np.float64),
        ("leave_bits", np.float64),
        ("saved", np.float64),  # From the start of the session, before paying to close.
        ("closing_bits", np.float64),  # For the form's name, and the steps not yet seen.
        ("low", np.uint64),
        ("high", np.uint64),
    ]
)
# Per form: the step that the present event is, if any, and its last attempt to get this far.
CURSOR = np.dtype([("step_at", np.int32), ("step", np.int32), ("rival_at", np.int32), ("rival", np.int32)])
NO_BANS = np.empty(0, np.int32)


class Book(NamedTuple):
    """Codes, packed for the kernels."""

    forms: Records
    steps: Records  # One form's after another's.
    form_of: Ints  # Per step.
    holders: Longs  # The steps, by operation.
    holder_offsets: Longs
    openers: Mask  # Per step, whether an occurrence could well begin with it.
    signatures: Words  # Per operation, a bit for each form that has it. Forms 64 apart share one.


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


class _Trellis(NamedTuple):
    """Per position, the best parse up to there, and the occurrence that it ends with, if any."""

    saved: Floats
    form: Ints
    start: Ints


def book_of(codes: Sequence[Code], operations: int) -> Book:
    """Steps whose operation is negative never occur."""
    sizes = np.array([len(code.steps) for code in codes], np.int64)
    steps = np.frombuffer(bytearray().join(code.steps.tobytes() for code in codes), STEP)
    form_of = np.repeat(np.arange(len(codes), dtype=np.int32), sizes)
    forms = np.zeros(len(codes), FORM)
    forms["first"] = offsets_of(sizes)[:-1]
    forms["strictness"] = [code.strictness for code in codes]
    forms["outlier_bits"] = [code.outlier_bits for code in codes]
    forms["closing_bits"] = np.bincount(form_of, steps["absent_bits"], len(codes))
    forms["closing_bits"] += [code.name_bits for code in codes]
    holders = np.argsort(steps["operation"], kind="stable")
    holder_offsets = np.searchsorted(steps["operation"][holders], np.arange(operations + 1))
    # Each step that should have come earlier must be left out, or be out of order.
    skipping = np.minimum(steps["absent_bits"], INVERSION_BITS[forms["strictness"]][form_of])
    skipped = np.cumsum(skipping) - skipping
    openers = skipped - skipped[forms["first"]][form_of] < LATEST_OPENING_BITS
    signatures = np.zeros(operations + 1, np.uint64)
    np.bitwise_or.at(signatures, steps["operation"], np.uint64(1) << (form_of % 64).astype(np.uint64))
    return Book(forms, steps, form_of, holders, holder_offsets, openers, signatures)


def parse(stream: Ints, book: Book, bans: Ints = NO_BANS) -> Parse:
    """`bans`, if given, names a form for each session that must not be used in it."""
    length = len(stream)
    trellis = _Trellis(
        np.zeros(length + 1), np.full(length + 1, -1, np.int32), np.empty(length + 1, np.int32)
    )
    last_seen = np.full(len(book.holder_offsets), -1, np.int32)
    cursors = np.full(4 * len(book.forms), -1, np.int32).view(CURSOR)
    _search(stream, book, bans, trellis, np.empty(MOST_ATTEMPTS, ATTEMPT), cursors, last_seen)
    room = length // 2
    form, start, stop = np.empty((3, room), np.int32)
    found = Parse(form, start, stop, np.empty(room), np.full(length, -1, np.int32))
    first = _trace_back(stream, book, trellis, found, np.full_like(last_seen, -1))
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
def _search(
    stream: Ints,
    book: Book,
    bans: Ints,
    trellis: _Trellis,
    attempts: Records,
    cursors: Records,
    last_seen: Ints,
) -> None:
    """Viterbi's algorithm with a beam. `attempts[:alive]` stay in the order in which they began."""
    alive = session = 0
    for position in range(len(stream)):
        operation, so_far = stream[position], trellis.saved[position]
        if operation == END:
            alive, session = 0, session + 1
            continue
        banned = bans[session] if len(bans) else -1
        soon = _coming_forms(stream, book, position, 2)
        later = _coming_forms(stream, book, position, LONGEST_GAP)
        for holder in range(book.holder_offsets[operation], book.holder_offsets[operation + 1]):
            form = book.form_of[book.holders[holder]]
            cursors[form]["step_at"], cursors[form]["step"] = position, book.holders[holder]
            may_open = book.openers[book.holders[holder]] and _is_among(form, soon)
            if may_open and form != banned and alive < MOST_ATTEMPTS:
                _begin(attempts[alive], form, position, so_far, book.forms[form]["closing_bits"])
                alive += 1

        best, kept = so_far, 0
        for index in range(alive):
            attempt = attempts[index]
            form, cursor = book.forms[attempt["form"]], cursors[attempt["form"]]
            if cursor["step_at"] == position:
                _advance(attempt, form, book.steps, cursor["step"], last_seen[operation] >= attempt["start"])
                closed = attempt["saved"] - attempt["closing_bits"] - attempt["leave_bits"]
                if closed > best and attempt["distinct"] > 1:
                    best = closed
                    trellis.form[position + 1], trellis.start[position + 1] = (
                        attempt["form"],
                        attempt["start"],
                    )
            else:
                attempt["gap"] += 1
                attempt["saved"] -= form["outlier_bits"]
                if attempt["gap"] > min(attempt["distinct"], LONGEST_GAP) or not _is_among(
                    attempt["form"], later
                ):
                    continue
            if attempt["saved"] < so_far - BEAM_BITS:
                continue
            if cursor["rival_at"] == position:
                rival = attempts[cursor["rival"]]
                # The rival began earlier, so with as many distinct steps it has seen the very same ones.
                if rival["distinct"] == attempt["distinct"]:
                    if attempt["saved"] > rival["saved"]:
                        attempts[cursor["rival"]] = attempt
                    continue
                if attempt["saved"] < rival["saved"] - BEAM_BITS:
                    continue
            cursor["rival_at"], cursor["rival"] = position, kept
            attempts[kept] = attempt
            kept += 1
        alive, trellis.saved[position + 1], last_seen[operation] = kept, best, position


@subroutine
def _coming_forms(stream: Ints, book: Book, position: int, reach: int) -> np.uint64:
    """The signature of the next few events. An attempt with no step among them has no future."""
    signature = np.uint64(0)
    for ahead in range(position + 1, position + reach + 1):
        if stream[ahead] == END:
            break
        signature |= book.signatures[stream[ahead]]
    return signature


@subroutine
def _is_among(form: int, signature: np.uint64) -> bool:
    return signature >> np.uint64(form & 63) & np.uint64(1) != 0


@subroutine
def _begin(attempt: np.void, form: int, start: int, saved: float, closing_bits: float) -> None:
    attempt["form"], attempt["start"], attempt["distinct"] = form, start, 0
    attempt["saved"], attempt["closing_bits"], attempt["leave_bits"] = saved, closing_bits, 0.0
    attempt["low"] = attempt["high"] = np.uint64(0)


@subroutine
def _advance(attempt: np.void, form: np.void, steps: Records, index: int, is_repeat: bool) -> None:
    step, place = steps[index], index - form["first"]
    if not is_repeat:
        attempt["low"], attempt["high"], inversions = add_step(attempt["low"], attempt["high"], place)
        bits = attempt["leave_bits"] + step["first_bits"] + inversions * INVERSION_BITS[form["strictness"]]
        bits += PLACING_BITS[form["strictness"], attempt["distinct"]]
        attempt["distinct"] += 1
        attempt["closing_bits"] -= step["absent_bits"]
    elif attempt["loop_to"] == place:
        bits = attempt["loop_bits"]
    else:
        bits = attempt["leave_bits"] + step["repeat_bits"]
    attempt["saved"] += step["noise_bits"] - bits
    attempt["gap"], attempt["loop_to"] = 0, step["loop_to"]
    attempt["loop_bits"], attempt["leave_bits"] = step["loop_bits"], step["leave_bits"]


@kernel
def _trace_back(stream: Ints, book: Book, trellis: _Trellis, found: Parse, step_of: Ints) -> int:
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
