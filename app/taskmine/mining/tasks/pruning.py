"""Revising forms: removing, merging, splitting or joining them, or moving their borders."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from taskmine.mining.tasks.forms import FEWEST_OCCURRENCES, Form
from taskmine.mining.tasks.joining import joins
from taskmine.mining.tasks.ledger import Ledger
from taskmine.mining.tasks.reclaiming import reclaims
from taskmine.mining.tasks.stream import positions_in
from taskmine.mining.tasks.substitutes import substitutes

ALIKE = 0.4  # The least overlap at which a merger is tried.
TWIN_BITS = 4.0  # Per occurrence. Forms that differ by more stay apart, however long they are.
JOIN_LOSS = 0.15  # The share of a joined form's worth that joining may cost.
UNCOVERED = 0.5  # A form is no mere variant of others that leave this share of its events unexplained.
ESTABLISHED = 0.1  # The least that an heir has of its own, relative to what it would take over.


class Revision(NamedTuple):
    saving: float
    allowance: float  # The bits that it may lose and still be made.
    old: list[int]
    new: list[Form]
    heirs: tuple[int, ...] = ()  # Forms that are to take over the old one's occurrences, and so must stay.


def revise(ledger: Ledger, thrift: float) -> int:
    """Make the best revisions that do not touch each other, and count the forms that they replace."""
    if not ledger.forms:
        return 0
    revisions = [*_removals(ledger, thrift), *_mergers(ledger), *_splits(ledger)]
    revisions += _joins(ledger)
    revisions += [Revision(ledger.exchange_saving(old, new), 0, old, new) for old, new in reclaims(ledger)]
    gone: set[int] = set()
    needed: set[int] = set()
    new: list[Form] = []
    for revision in sorted(revisions, key=lambda revision: -revision.saving):
        is_free = gone.isdisjoint([*revision.old, *revision.heirs])
        if (
            is_free
            and revision.saving + revision.allowance > 0
            and (revision.new or needed.isdisjoint(revision.old))
        ):
            gone.update(revision.old)
            needed.update(revision.heirs)
            new += revision.new
    ledger.set_forms([form for index, form in enumerate(ledger.forms) if index not in gone] + new)
    return len(gone)


def _joins(ledger: Ledger) -> Iterator[Revision]:
    """One that costs much has swallowed whole tasks that merely came one after another."""
    for old, new in joins(ledger):
        yield Revision(ledger.exchange_saving(old, new), JOIN_LOSS * ledger.worth(new[0]), old, new)


def _removals(ledger: Ledger, thrift: float) -> Iterator[Revision]:
    """Each form's events left as noise, or left to the other forms."""
    for index, (form, substitute) in enumerate(zip(ledger.forms, substitutes(ledger), strict=True)):
        yield Revision(ledger.exchange_saving([index], []), (thrift - 1) * form.description_bits, [index], [])
        if substitute.heirs:
            # Scraps of a task are no reason to break it up.
            is_redundant = substitute.uncovered < UNCOVERED and all(
                ledger.forms[heir].count >= ESTABLISHED * taken for heir, taken in substitute.heirs.items()
            )
            yield Revision(
                substitute.saving, is_redundant * ledger.toll(form), [index], [], tuple(substitute.heirs)
            )


def _mergers(ledger: Ledger) -> Iterator[Revision]:
    """Each form with the commoner ones that are most like it."""
    forms = ledger.forms
    holders: defaultdict[int, list[tuple[int, float]]] = defaultdict(list)
    sizes = [int(form.present.sum()) / form.count for form in forms]
    for index in sorted(range(len(forms)), key=lambda index: -forms[index].count):
        form = forms[index]
        shared: defaultdict[int, float] = defaultdict(float)
        for operation, presence in zip(
            form.operations.tolist(), (form.present / form.count).tolist(), strict=True
        ):
            for other, other_presence in holders[operation]:
                shared[other] += min(presence, other_presence)
            holders[operation].append((index, presence))
        alike = [(both / (sizes[index] + sizes[other] - both), other) for other, both in shared.items()]
        for _, other in sorted(pair for pair in alike if pair[0] >= ALIKE)[-2:]:
            twin = forms[other]
            if merged := ledger.fit(np.append(form.starts, twin.starts), np.append(form.stops, twin.stops)):
                saving = ledger.exchange_saving([index, other], [merged])
                yield Revision(saving, _twin_toll(ledger, [form, twin]), [index, other], [merged])


def _splits(ledger: Ledger) -> Iterator[Revision]:
    """Each form in two, by the optional step that tells most about its other optional steps."""
    for index, form in enumerate(ledger.forms):
        optional = form.operations[(form.present < 0.9 * form.count) & (form.present >= FEWEST_OCCURRENCES)]
        if len(optional) < 2:
            continue
        positions, offsets = positions_in(form.starts, form.stops)
        holds = np.logical_or.reduceat(optional[:, None] == ledger.stream[positions], offsets[:-1], axis=1)
        pivot = holds[np.argmax((np.corrcoef(holds) ** 2).sum(axis=1).round(6))]
        halves = [
            half for side in (pivot, ~pivot) if (half := ledger.fit(form.starts[side], form.stops[side]))
        ]
        if halves:
            yield Revision(
                ledger.exchange_saving([index], halves), -_twin_toll(ledger, halves), [index], halves
            )


def _twin_toll(ledger: Ledger, twins: list[Form]) -> float:
    """Lower than the full toll, since two different tasks may well share most of their steps."""
    return min(min(ledger.toll(form) / 2, TWIN_BITS * form.count) for form in twins)
