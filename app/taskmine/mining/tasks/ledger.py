"""The length in bits of a stream written with a set of forms, and what a change to the set would save.

The stream is written as tokens: an occurrence's name, or an event that no form explains. Tokens cost what
their frequencies say. To that come the spelling of each occurrence and the description of each form.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from taskmine.mining.compiled import Ints, Longs, kernel
from taskmine.mining.tasks.book import book_of
from taskmine.mining.tasks.fitting import Context, Fitter
from taskmine.mining.tasks.forms import Code, Form
from taskmine.mining.tasks.parsing import parse_in_threads
from taskmine.mining.tasks.stream import Floats, counts_in

NOVELTY = 0.3
UNSEEN = 0.5  # The count for an operation that is never left unexplained.


class Ledger:
    """A stream parsed with some codes, and the forms fitted anew to what each code found."""

    def __init__(self, stream: Ints, operations: int, codes: Sequence[Code]) -> None:
        self.stream, self.operations, self.fitter = stream, operations, Fitter(operations)
        self.totals = counts_in(stream, operations)
        self.shares = (self.totals + UNSEEN) / (self.totals.sum() + 1)
        self.plain_bits = -np.log2(self.shares)
        self.reparse(codes)

    def reparse(self, codes: Sequence[Code]) -> None:
        book = book_of(codes, self.operations)
        found = parse_in_threads(self.stream, book)
        explained = np.bincount(
            book.steps["operation"], counts_in(found.step, len(book.steps)), self.operations
        )
        noise = self.totals - explained
        self.context = Context(
            self.stream, found.explained, self.shares, noise, noise.sum(), noise.sum() + len(found.form) + 1
        )
        by_form = np.argsort(found.form.astype(np.min_scalar_type(len(codes))), kind="stable")
        starts, stops = found.start[by_form], found.stop[by_form]
        bounds = np.searchsorted(found.form[by_form], np.arange(len(codes) + 1)).tolist()
        fitted = (self.fit(starts[first:last], stops[first:last]) for first, last in pairwise(bounds))
        self.set_forms([form for form in fitted if form])

    def set_forms(self, forms: list[Form]) -> None:
        """Tokens are numbered with the operations first, and then these forms."""
        self.forms = forms
        self.counts = np.concatenate([self.totals, [form.count for form in forms]])
        for form in forms:
            self.counts[form.operations] -= form.explained
        # Two revisions may claim the same events, until the next parse.
        self.counts = self.counts.clip(0)
        self.total = float(self.counts.sum())
        self._changes = np.zeros_like(self.counts)

    def add(self, new: list[Form]) -> None:
        """Parse again with further forms, whose occurrences may overlap those of the present ones."""
        codes, bits = self.codes(), self.token_bits()
        codes += [form.code(bits, math.log2(self.total / form.count)) for form in new]
        self.reparse(codes)

    def fit(self, starts: Ints, stops: Ints) -> Form | None:
        return self.fitter.fit(self.context, starts, stops)

    def occurrences(self) -> tuple[Longs, Ints, Ints]:
        """Each occurrence's form, start and stop, in the stream's order."""
        owners = np.repeat(np.arange(len(self.forms)), [form.count for form in self.forms])
        starts = np.concatenate([np.empty(0, np.int32), *(form.starts for form in self.forms)])
        stops = np.concatenate([np.empty(0, np.int32), *(form.stops for form in self.forms)])
        order = np.argsort(starts, kind="stable")
        return owners[order], starts[order], stops[order]

    def length(self) -> float:
        return float(self.counts @ self.token_bits()) + sum(form.bits for form in self.forms)

    def crowding(self) -> float:
        """How many forms have the average event's operation as a step."""
        return float(sum(self.shares[form.operations].sum() for form in self.forms))

    def token_bits(self) -> Floats:
        bits: Floats = np.log2((self.total + 1) / np.maximum(self.counts, UNSEEN))
        return bits

    def codes(self) -> list[Code]:
        bits = self.token_bits()
        return [form.code(bits, bits[self.operations + index]) for index, form in enumerate(self.forms)]

    def worth(self, form: Form) -> float:
        """The bits that a form saves over writing its events as if there were no tasks at all."""
        plain = form.explained @ self.plain_bits[form.operations]
        return float(plain - form.count * math.log2(self.total / form.count) - form.spelling_bits)

    def toll(self, form: Form) -> float:
        """What a form must save beyond the others. Real logs fit no model, so any variant saves a little."""
        return NOVELTY * max(self.worth(form), 0)

    def token_saving(
        self, tokens: NDArray[np.integer], changes: Floats | Longs, new: Sequence[int] = ()
    ) -> float:
        """The bits saved on tokens if their counts changed so, and there were new ones with these counts."""
        tokens, changes = tokens.astype(np.int64), changes.astype(np.float64)
        saving, growth = _count_saving(self.counts, tokens, changes, self._changes)
        saving += sum(map(_weight, new))
        return saving + _weight(self.total) - _weight(self.total + growth + sum(new))

    def exchange_saving(self, old: Sequence[int], new: Sequence[Form]) -> float:
        """The bits saved by putting new forms in the place of those with the given indexes."""
        gone = [self.forms[index] for index in old]
        tokens = [np.add(old, self.operations), *(form.operations for form in (*gone, *new))]
        changes = [np.array([-form.count for form in gone]), *(form.explained for form in gone)]
        changes += [-form.explained for form in new]
        saving = self.token_saving(
            np.concatenate(tokens), np.concatenate(changes), [form.count for form in new]
        )
        return saving + sum(form.bits for form in gone) - sum(form.bits for form in new)


def _weight(count: float) -> float:
    """Tokens with counts c and total n cost n log n - sum(c log c) bits."""
    return count * math.log2(count) if count > 0 else 0.0


@kernel
def _count_saving(counts: Floats, tokens: Longs, changes: Floats, summed: Floats) -> tuple[float, float]:
    """The rise in sum(c log c) and in sum(c). A token may be given twice; `summed` is left as zeros."""
    for entry in range(len(tokens)):
        summed[tokens[entry]] += changes[entry]
    saving = growth = 0.0
    for token in tokens:
        before, after = max(counts[token], 1e-9), max(counts[token] + summed[token], 1e-9)
        saving += after * math.log2(after) - before * math.log2(before)
        growth += after - before
        summed[token] = 0
    return saving, growth
