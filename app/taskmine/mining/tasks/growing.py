"""Adding forms: the best candidate takes its stretches, and the rest are valued again on what is left."""

import heapq
from collections import Counter
from typing import NamedTuple

import numpy as np

from taskmine.mining.budget import Budget
from taskmine.mining.compiled import Ints, Longs, kernel
from taskmine.mining.tasks.candidates import Candidate, circles, recurring_sets, tokens_of
from taskmine.mining.tasks.fitting import FEWEST_OCCURRENCES
from taskmine.mining.tasks.forms import Form
from taskmine.mining.tasks.ledger import Ledger
from taskmine.mining.tasks.stream import Mask, positions_in

FEWEST_CANDIDATES = 150  # Of each size. A large vocabulary gets more.
REDRAFT = 0.2
MOST_TRIES = 2  # A form that has been added and removed so often is not added again.


class _Layout(NamedTuple):
    """The stream as tokens."""

    tokens: Ints
    bounds: Ints  # Token t covers the positions from bounds[t] up to bounds[t + 1].
    taken: Mask
    first_form: int  # The lowest token that is an occurrence.


def grow(ledger: Ledger, tries: Counter[frozenset[int]], thrift: float, budget: Budget) -> list[Form]:
    """New forms that save bits, even after `thrift` of their description is paid for."""
    layout = _layout_of(ledger)
    tokens = tokens_of(layout.tokens, len(ledger.counts))
    most = max(FEWEST_CANDIDATES, np.count_nonzero(tokens.counts >= FEWEST_OCCURRENCES) // 4)
    candidates = [*circles(tokens), *recurring_sets(tokens, int(most))]
    queue = [(-candidate.promise, index) for index, candidate in enumerate(candidates)]
    heapq.heapify(queue)
    appraiser = _Appraiser(ledger, layout, thrift)
    known = {form.key for form in ledger.forms}
    appraised: dict[int, Form] = {}
    added = []
    while queue:
        budget.check()
        index = heapq.heappop(queue)[1]
        promise, starts, stops = candidates[index]
        free, used = _keep_free(layout, starts, stops), appraised.pop(index, None)
        if free < FEWEST_OCCURRENCES:
            continue
        if free < len(starts):
            promise, starts, stops = promise * free / len(starts), starts[:free], stops[:free]
        elif used:
            if used.key not in known:
                layout.taken[positions_in(starts, stops)[0]] = True
                known.add(used.key)
                tries[used.key] += 1
                added.append(used)
            continue
        else:
            promise, form = appraiser.appraise(starts, stops)
            if not form or promise <= 0 or form.key in known or tries[form.key] >= MOST_TRIES:
                continue
            appraised[index] = form
        candidates[index] = Candidate(promise, starts, stops)
        heapq.heappush(queue, (-promise, index))
    return added


class _Appraiser:
    def __init__(self, ledger: Ledger, layout: _Layout, thrift: float) -> None:
        self.ledger, self.layout, self.thrift = ledger, layout, thrift
        self.bits_each = np.array([form.bits / form.count for form in ledger.forms])
        self.events_each = np.array([form.explained.sum() / form.count for form in ledger.forms])
        self.freed_bits = np.log2(ledger.total + 1) / 2

    def appraise(self, starts: Ints, stops: Ints) -> tuple[float, Form | None]:
        """The form that fits these stretches of tokens, and about what it saves over what covers them now."""
        ledger, bounds = self.ledger, self.layout.bounds
        form = ledger.fit(bounds[starts], bounds[stops])
        if not form:
            return 0, None
        unexplained = ledger.fitter.tally.unexplained[: len(form.steps)]
        absorbed = np.zeros(len(ledger.forms), np.int64)
        _count_forms(self.layout, starts, stops, absorbed)
        parts = np.flatnonzero(absorbed)
        absorbed = absorbed[parts]
        tokens = np.concatenate([form.operations, parts + ledger.operations])
        saving = ledger.token_saving(tokens, -np.concatenate([unexplained, absorbed]), [form.count])
        # Events that the absorbed occurrences explained, and that the new form does not, become noise.
        freed = absorbed @ self.events_each[parts] - (form.explained - unexplained).sum()
        saving += absorbed @ self.bits_each[parts] - freed * self.freed_bits
        saving -= form.spelling_bits + self.thrift * form.description_bits
        # A form that takes over much of another is its next draft, not a further entry.
        if len(parts) and (absorbed / ledger.counts[parts + ledger.operations]).max() < REDRAFT:
            saving -= ledger.toll(form)
        return saving, form


def _layout_of(ledger: Ledger) -> _Layout:
    tokens, begins = ledger.stream.copy(), np.ones(len(ledger.stream) + 1, np.bool_)
    owners, starts, stops = ledger.occurrences()
    tokens[starts] = owners + ledger.operations
    begins[positions_in(starts + 1, stops)[0]] = False
    bounds = np.flatnonzero(begins).astype(np.int32)
    return _Layout(tokens[bounds[:-1]], bounds, np.zeros(len(bounds), np.bool_), ledger.operations)


@kernel
def _keep_free(layout: _Layout, starts: Ints, stops: Ints) -> int:
    """Move to the front the stretches that are not taken and do not overlap, and count them."""
    kept = reached = 0
    for stretch in range(len(starts)):
        start, stop = starts[stretch], stops[stretch]
        position = start
        while position < stop and not layout.taken[position]:
            position += 1
        if position == stop and start >= reached:
            starts[kept], stops[kept], reached = start, stop, stop
            kept += 1
    return kept


@kernel
def _count_forms(layout: _Layout, starts: Ints, stops: Ints, counts: Longs) -> None:
    for stretch in range(len(starts)):
        for token in layout.tokens[starts[stretch] : stops[stretch]]:
            if token >= layout.first_form:
                counts[token - layout.first_form] += 1
