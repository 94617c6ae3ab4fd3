"""Viterbi's algorithm with a beam: the best parse of a stream up to each position."""

from typing import NamedTuple

import numpy as np

from taskmine.mining.compiled import Indexes, Ints, Words, bit_at, inlined, kernel, unshared
from taskmine.mining.tasks.book import SIGNATURE_WORDS, Book
from taskmine.mining.tasks.forms import FIXED, INVERSION_BITS, PLACING_BITS, add_step
from taskmine.mining.tasks.stream import END, Floats, Records

BEAM_BITS = 7.0  # An attempt this far behind the best parse, or a rival of its own form, is given up.
LONGEST_GAP = 4  # Outliers in a row. An attempt is allowed no more of them than it has steps.
MOST_ATTEMPTS = 4096

# An occurrence that has begun and may yet end.
ATTEMPT = np.dtype(
    [
        ("form", np.uint32),
        ("start", np.int32),
        ("distinct", np.uint32),
        ("gap", np.int32),
        ("newest", np.int32),  # The step that was last seen for the first time.
        ("loop_to", np.int32),
        ("loop_bits", np.float64),
        ("leave_bits", np.float64),
        ("saved", np.float64),  # From the start of the session, before paying to close.
        ("closing_bits", np.float64),  # For the form's name, and the steps not yet seen.
        ("low", np.uint64),  # The steps seen.
        ("high", np.uint64),
    ]
)
# Per form: the step that the present event is, if any, and its last attempt to get this far.
CURSOR = np.dtype([("step_at", np.int32), ("step", np.uint32), ("rival_at", np.int32), ("rival", np.uint32)])


class Trellis(NamedTuple):
    """Per position, the best parse up to there, and the occurrence that it ends with, if any."""

    saved: Floats
    form: Ints
    start: Ints


class _Room(NamedTuple):
    attempts: Records  # The live ones come first, in the order in which they began.
    cursors: Records
    last_seen: Ints  # Per operation.
    opening: Indexes  # The forms that could begin at the present event.
    coming: Words


def best_parses(stream: Ints, book: Book, bans: Ints) -> Trellis:
    forms, starts = np.full((2, len(stream) + 1), -1, np.int32)
    trellis = Trellis(np.zeros(len(stream) + 1), forms, starts)
    cursors = np.full(CURSOR.itemsize * len(book.forms), -1, np.int8).view(CURSOR)
    last_seen, opening = np.full(len(book.signatures), -1, np.int32), unshared(len(book.forms), np.uint32)
    coming = unshared(SIGNATURE_WORDS, np.uint64)
    room = _Room(np.empty(MOST_ATTEMPTS, ATTEMPT), cursors, last_seen, opening, coming)
    _search(stream, book, bans, trellis, room)
    return trellis


@kernel
def _search(stream: Ints, book: Book, bans: Ints, trellis: Trellis, room: _Room) -> None:
    alive = session = 0
    for position in range(len(stream)):
        operation, so_far = stream[position], trellis.saved[position]
        if operation == END:
            alive, session = 0, session + 1
            continue
        alive = _begin_attempts(
            stream, book, room, position, so_far, bans[session] if len(bans) else -1, alive
        )
        _note_coming_forms(stream, book, position, LONGEST_GAP, room.coming)
        best, kept = so_far, 0
        for index in range(alive):
            attempt = room.attempts[np.uint32(index)]
            form, cursor = book.forms[attempt["form"]], room.cursors[attempt["form"]]
            if cursor["step_at"] == position:
                _take_step(
                    attempt, form, book.steps, cursor["step"], room.last_seen[operation] >= attempt["start"]
                )
                closed = attempt["saved"] - attempt["closing_bits"] - attempt["leave_bits"]
                if closed > best and attempt["distinct"] > 1:
                    best = closed
                    trellis.form[position + 1] = attempt["form"]
                    trellis.start[position + 1] = attempt["start"]
            elif _is_among(attempt["form"], bit_at(attempt["form"]), room.coming) and attempt["gap"] < min(
                attempt["distinct"], LONGEST_GAP
            ):
                attempt["gap"] += 1
                attempt["saved"] -= form["outlier_bits"]
            else:
                continue
            if attempt["saved"] >= so_far - BEAM_BITS:
                kept = _keep_unless_beaten(room.attempts, attempt, cursor, position, kept)
        alive, trellis.saved[position + 1], room.last_seen[operation] = kept, best, position


@inlined
def _begin_attempts(
    stream: Ints, book: Book, room: _Room, position: int, saved: float, banned: int, alive: int
) -> int:
    """Point each form that has this event's operation at that step, and begin an attempt at it here."""
    _note_coming_forms(stream, book, position, 2, room.coming)
    first, stop = book.holder_offsets[stream[position]], book.holder_offsets[stream[position] + 1]
    opening = np.uint64(0)
    for place in range(np.uint64(first), np.uint64(stop)):
        holder = book.holders[place]
        form = room.opening[opening] = holder["form"]
        room.cursors[form]["step_at"], room.cursors[form]["step"] = position, holder["step"]
        opening += np.uint64(_is_among(form, holder["opening"], room.coming))
    for place in range(opening):
        form = room.opening[place]
        if form != banned and alive < MOST_ATTEMPTS:
            attempt = room.attempts[np.uint32(alive)]
            attempt["form"], attempt["start"], attempt["saved"] = form, position, saved
            attempt["distinct"] = attempt["newest"] = attempt["low"] = attempt["high"] = 0
            attempt["closing_bits"], attempt["leave_bits"] = book.forms[form]["closing_bits"], 0.0
            alive += 1
    return alive


@inlined
def _take_step(attempt: np.void, form: np.void, steps: Records, index: int, is_repeat: bool) -> None:
    step, place = steps[index], index - form["first"]
    if not is_repeat:
        attempt["low"], attempt["high"], inversions = add_step(attempt["low"], attempt["high"], place)
        inversions = place < attempt["newest"] if form["strictness"] == FIXED else inversions
        attempt["newest"] = place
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


@inlined
def _keep_unless_beaten(
    attempts: Records, attempt: np.void, cursor: np.void, position: int, kept: int
) -> int:
    """Put the attempt after those kept so far, and give their new number."""
    if cursor["rival_at"] == position:
        rival = attempts[cursor["rival"]]
        # The rival began earlier, so with as many distinct steps it has seen the very same ones.
        if rival["distinct"] == attempt["distinct"]:
            if attempt["saved"] > rival["saved"]:
                attempts[cursor["rival"]] = attempt
            return kept
        if attempt["saved"] < rival["saved"] - BEAM_BITS:
            return kept
    cursor["rival_at"], cursor["rival"] = position, kept
    attempts[np.uint32(kept)] = attempt
    return kept + 1


@inlined
def _note_coming_forms(stream: Ints, book: Book, position: int, reach: int, coming: Words) -> None:
    """The signature of the next few events. An attempt with no step among them has no future."""
    for word in range(SIGNATURE_WORDS):
        coming[word] = 0
    for ahead in range(position + 1, position + reach + 1):
        if stream[ahead] == END:
            break
        for word in range(SIGNATURE_WORDS):
            coming[word] |= book.signatures[np.uint32(stream[ahead]), word]


@inlined
def _is_among(form: int, bit: np.uint64, signature: Words) -> bool:
    return bool(signature[np.uint32(form // 64 % SIGNATURE_WORDS)] & bit)
