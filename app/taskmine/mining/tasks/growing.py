"""Adding forms: the best candidate takes its stretches, and the rest are valued again on what is left."""

import heapq
import math
from collections import Counter
from typing import NamedTuple

import numpy as np

from taskmine.mining.budget import Budget, spread
from taskmine.mining.compiled import Ints, Longs, kernel
from taskmine.mining.tasks.candidates import Candidate, recurring_sets, tokens_of
from taskmine.mining.tasks.circles import circles
from taskmine.mining.tasks.forms import FEWEST_OCCURRENCES, Form
from taskmine.mining.tasks.ledger import Ledger
from taskmine.mining.tasks.stream import Mask, positions_in

FEWEST_CANDIDATES = 150  # Of each size. A large vocabulary gets more.
REDRAFT = 0.2  # A form that takes over this share of another is its next draft, and not a further entry.
REPLACED = 0.9  # And with this share, it spares the other's description.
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
    most = max(FEWEST_CANDIDATES, int(np.count_nonzero(tokens.counts >= FEWEST_OCCURRENCES)) // 4)
    found = spread(list, [recurring_sets(tokens, most), circles(tokens)], budget)
    candidates: list[Candidate] = [*found[1], *found[0]]
    queue = sorted((-candidate.promise, index) for index, candidate in enumerate(candidates))
    appraiser = _Appraiser(ledger, layout, thrift)
    barred = {form.key for form in ledger.forms} | {key for key in tries if tries[key] >= MOST_TRIES}
    appraised: dict[int, Form] = {}
    added = []
    while queue:
        budget.check()
        index = heapq.heappop(queue)[1]
        promise, starts, stops = candidates[index]
        free, form = _keep_free(layout, starts, stops), appraised.pop(index, None)
        if free < FEWEST_OCCURRENCES or (form and form.key in barred):
            continue
        if free < len(starts):
            promise, starts, stops = promise * free / len(starts), starts[:free], stops[:free]
        elif form:  # Its value is exact and up to date, and no other candidate promises more.
            layout.taken[positions_in(starts, stops)[0]] = True
            barred.add(form.key)
            tries[form.key] += 1
            added.append(form)
            continue
        else:
            form = ledger.fit(layout.bounds[starts], layout.bounds[stops])
            if not form or form.key in barred or (promise := appraiser.saving(form, starts, stops)) <= 0:
                continue
            appraised[index] = form
        candidates[index] = Candidate(promise, starts, stops)
        heapq.heappush(queue, (-promise, index))
    return added


class _Appraiser:
    def __init__(self, ledger: Ledger, layout: _Layout, thrift: float) -> None:
        self.ledger, self.layout, self.thrift = ledger, layout, thrift
        self.bits_each = np.array([form.spelling_bits / form.count for form in ledger.forms])
        self.descriptions = np.array([form.description_bits for form in ledger.forms])
        self.events_each = np.array([form.explained.sum() / form.count for form in ledger.forms])
        self.typical_noise_bits = math.log2(ledger.total + 1) / 2

    def saving(self, form: Form, starts: Ints, stops: Ints) -> float:
        """About what a form saves over the tokens, given as stretches, to which it was fitted."""
        ledger = self.ledger
        absorbed = np.zeros(len(ledger.forms), np.int64)
        _count_forms(self.layout, starts, stops, absorbed)
        parts = np.flatnonzero(absorbed)
        absorbed, names = absorbed[parts], parts + ledger.operations
        saving = ledger.token_saving(
            np.concatenate([form.operations, names]), -np.concatenate([form.gained, absorbed]), [form.count]
        )
        bits, events = absorbed @ self.bits_each[parts], absorbed @ self.events_each[parts]
        floor = -math.inf
        shares = absorbed / ledger.counts[names]
        bits += self.descriptions[parts] @ (shares >= REPLACED)
        if len(parts) and shares.max() < REDRAFT:
            saving -= ledger.toll(form)
        elif len(parts) == 1 and (before := self._part_within(ledger.forms[parts[0]], form)):
            # The two will be merged, so only their difference counts. Averages would drown one step in sixty.
            bits, events = before.bits, before.explained.sum()
            # What adjoins most occurrences is a step, even where its strays make the order dearer to spell.
            floor = before.count if shares[0] >= 1 / 2 else floor
        lost = events - (form.explained - form.gained).sum()
        saving += bits - lost * self.typical_noise_bits
        return max(float(saving - form.spelling_bits - self.thrift * form.description_bits), floor)

    def _part_within(self, old: Form, new: Form) -> Form | None:
        inside = old.lie_within(new)
        return self.ledger.fit(old.starts[inside], old.stops[inside]) if old.key < new.key else None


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
        for position in range(starts[stretch], stops[stretch]):
            if layout.tokens[position] >= layout.first_form:
                counts[layout.tokens[position] - layout.first_form] += 1
