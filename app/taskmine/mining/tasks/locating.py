"""Finding known tasks in a whole log, a piece at a time."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from taskmine.log import Log, offsets_of
from taskmine.mining.budget import THREADS, Budget, spread
from taskmine.mining.compiled import Longs, kernel
from taskmine.mining.tasks.book import book_of
from taskmine.mining.tasks.forms import MOST_STEPS, STEP, Code, loose_code
from taskmine.mining.tasks.model import Occurrences, StoredForm, Task
from taskmine.mining.tasks.parsing import SHORTEST_PIECE, Parse, parse
from taskmine.mining.tasks.stream import Floats, Mask, Runs, pieces_of, positions_in, runs_of

LONGEST_PIECE = 500_000  # In events. A session is never cut.
UNLEARNT_BITS = 8.0  # The cost of an event, and of a name, for a task that was typed in and not mined.
_NUMBERS = ["loop_to", "noise_bits", "first_bits", "absent_bits", "repeat_bits", "loop_bits", "leave_bits"]


class Survey(NamedTuple):
    occurrences: Occurrences  # Their `task` indexes the forms.
    saved: Floats  # Per form.
    steps: Longs  # A column per step, and rows for the occurrences that hold it, its runs and its events.


def locate(log: Log, tasks: Sequence[Task], background: Iterable[str] = ()) -> Occurrences:
    owned = [(form, index) for index, task in enumerate(tasks) for form in task.forms or [_unlearnt(task)]]
    found = Surveyor(log, background).survey([form for form, _ in owned]).occurrences
    return found._replace(task=np.array([index for _, index in owned], np.int32)[found.task])


class Surveyor:
    """Remembers its last parse, so that giving the same forms in another order costs little."""

    def __init__(self, log: Log, background: Iterable[str]) -> None:
        self.log, self._skipped = log, mask_of(log, background)
        self._last: tuple[list[StoredForm], Survey] | None = None

    def survey(
        self, forms: Sequence[StoredForm], report: Callable[[float], None] = lambda share: None
    ) -> Survey:
        sizes = np.array([len(form.operations) for form in forms], np.int64)
        if not forms or not len(self.log):
            return Survey(Occurrences.none(), np.zeros(len(forms)), np.zeros((3, sizes.sum()), np.int64))
        # The earlier form wins a tie, so the order in which they are given must not matter.
        order = np.array(sorted(range(len(forms)), key=lambda index: forms[index].operations), np.int32)
        in_order, places = [forms[index] for index in order], np.argsort(order)
        if self._last is None or self._last[0] != in_order:
            self._last = in_order, self._parse(in_order, report)
        occurrences, saved, steps = self._last[1]
        firsts = offsets_of(sizes[order])[places]
        as_given = positions_in(firsts, firsts + sizes)[0]
        return Survey(occurrences._replace(task=order[occurrences.task]), saved[places], steps[:, as_given])

    def _parse(self, forms: list[StoredForm], report: Callable[[float], None]) -> Survey:
        log = self.log
        book = book_of([_code_of(form, log) for form in forms], len(log.operations))

        def parse_piece(piece: tuple[int, int]) -> Survey:
            offsets = log.offsets[piece[0] : piece[1] + 1]
            runs = runs_of(log.events[offsets[0] : offsets[-1]], offsets, self._skipped)
            found, totals = parse(runs.stream, book), np.zeros((4, len(book.steps)), np.int64)
            _total_steps(runs, found, *totals)
            first = np.int64(offsets[0])
            placed = Occurrences(
                found.form, runs.start[found.start] + first, runs.stop[found.stop - 1] + first
            )
            return Survey(placed, np.bincount(found.form, found.saved, len(forms)).astype(float), totals[1:])

        size = min(max(len(log.events) // (4 * THREADS), SHORTEST_PIECE), LONGEST_PIECE)
        pieces = spread(parse_piece, pieces_of(log.offsets, size), Budget(math.inf), report)
        placed, saved, totals = zip(*pieces, strict=True)
        occurrences = Occurrences(*(np.concatenate(column) for column in zip(*placed, strict=True)))
        return Survey(occurrences, np.sum(saved, axis=0), np.sum(totals, axis=0))


def mask_of(log: Log, names: Iterable[str]) -> Mask:
    mask = np.zeros(len(log.operations), np.bool_)
    mask[[log.code_of[name] for name in names if name in log.code_of]] = True
    return mask


def stored(code: Code, names: Sequence[str]) -> StoredForm:
    """The code in terms that hold in any log."""
    operations = tuple(names[operation] for operation in code.steps["operation"])
    steps = tuple(code.steps[_NUMBERS].tolist())
    return StoredForm(operations, steps, float(code.name_bits), code.outlier_bits, code.strictness)


def _code_of(form: StoredForm, log: Log) -> Code:
    rows = [
        (log.code_of.get(name, -1), *step) for name, step in zip(form.operations, form.steps, strict=True)
    ]
    return Code(np.array(rows, STEP), form.name_bits, form.outlier_bits, form.strictness)


def _unlearnt(task: Task) -> StoredForm:
    size = min(len(task.operations), MOST_STEPS)
    return stored(
        loose_code(range(size), np.full(size, UNLEARNT_BITS), UNLEARNT_BITS, slack=0.02), task.operations
    )


@kernel
def _total_steps(
    runs: Runs, found: Parse, latest: Longs, present: Longs, run_counts: Longs, events: Longs
) -> None:
    for occurrence in range(len(found.form)):
        for position in range(found.start[occurrence], found.stop[occurrence]):
            step = found.step[position]
            if step >= 0:
                present[step] += latest[step] != occurrence + 1
                latest[step] = occurrence + 1
                run_counts[step] += 1
                events[step] += runs.events[position]
