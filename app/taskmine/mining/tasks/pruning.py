"""Revising forms: removing, merging or splitting them wherever that shortens the stream's description."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from taskmine.log import offsets_of
from taskmine.mining.compiled import Ints
from taskmine.mining.tasks.fitting import FEWEST_OCCURRENCES
from taskmine.mining.tasks.forms import Form
from taskmine.mining.tasks.ledger import Ledger
from taskmine.mining.tasks.parsing import LONGEST_GAP, book_of, parse
from taskmine.mining.tasks.stream import END, Floats, positions_in

SAMPLED = 100  # Occurrences per form that are parsed again without it.
INSEPARABLE = 0.75
JOIN_BITS = 1e6
ALIKE = 0.4  # The least overlap at which a merger is tried.


class Revision(NamedTuple):
    saving: float
    old: list[int]
    new: list[Form]
    heirs: list[int]  # Forms that are to take over the old one's occurrences, and so must stay.


class Substitute(NamedTuple):
    """How a form's occurrences would be written without it."""

    forms: Ints
    counts: Floats  # Of those forms, scaled to all of the occurrences.
    saving: float


def revise(ledger: Ledger, thrift: float) -> int:
    """Make the best revisions that do not touch each other, and count them."""
    if not ledger.forms:
        return 0
    revisions = [*_removals(ledger, thrift), *_mergers(ledger), *_splits(ledger), *_joins(ledger)]
    gone: set[int] = set()
    needed: set[int] = set()
    new: list[Form] = []
    for revision in sorted(revisions, key=lambda revision: -revision.saving):
        if revision.saving > 0 and gone.isdisjoint(revision.old + revision.heirs):
            if revision.new or needed.isdisjoint(revision.old):
                gone.update(revision.old)
                needed.update(revision.heirs)
                new += revision.new
    ledger.set_forms([form for index, form in enumerate(ledger.forms) if index not in gone] + new)
    return len(gone)


def substitutes(ledger: Ledger) -> Iterator[Substitute]:
    """For each form, what parsing a sample of its occurrences with only the other forms gives."""
    forms, codes, bits = ledger.forms, ledger.codes(), ledger.token_bits()
    if not forms:
        return
    picks = [slice(None, None, -(-form.count // SAMPLED)) for form in forms]
    starts = [form.starts[pick] for form, pick in zip(forms, picks, strict=True)]
    stops = np.concatenate([form.stops[pick] for form, pick in zip(forms, picks, strict=True)])
    sampled = np.array([len(own) for own in starts])
    positions, offsets = positions_in(np.concatenate(starts), stops + 1)
    stream = ledger.stream[positions]
    stream[offsets[1:] - 1] = END
    bans = np.repeat(np.arange(len(forms), dtype=np.int32), sampled)
    found = parse(stream, book_of(codes, ledger.operations), bans)

    names = found.form + ledger.operations
    explained_bits = np.append(0, np.cumsum(bits[stream] * found.explained))
    spelling = explained_bits[found.stop] - explained_bits[found.start] - bits[names] - found.saved
    is_noise = ~found.explained & (stream != END)
    bounds = offsets[offsets_of(sampled)]
    for index, (first, last) in enumerate(pairwise(bounds.tolist())):
        form, own = forms[index], slice(*found.start.searchsorted([first, last]))
        scale = form.count / sampled[index]
        # The form's outliers are noise already. Only the difference that the new parse makes counts.
        events = stream[first:last]
        is_step = (events[:, None] == form.operations).any(axis=1)
        freed, caught = events[is_noise[first:last] & is_step], events[found.explained[first:last] & ~is_step]
        tokens = np.concatenate([[ledger.operations + index], names[own], freed, caught])
        changes = np.repeat([-form.count, scale, -scale], [1, len(names[own]) + len(freed), len(caught)])
        saving = ledger.token_saving(tokens, changes) + form.bits - scale * spelling[own].sum()
        heirs, counts = np.unique(found.form[own], return_counts=True)
        yield Substitute(heirs, counts * scale, saving)


def _removals(ledger: Ledger, thrift: float) -> Iterator[Revision]:
    for index, (form, substitute) in enumerate(zip(ledger.forms, substitutes(ledger), strict=True)):
        waived = (1 - thrift) * form.description_bits
        yield Revision(ledger.exchange_saving([index], []) - waived, [index], [], [])
        heirs = substitute.forms[substitute.counts >= form.count / 5]
        if len(substitute.forms):
            yield Revision(substitute.saving + ledger.toll(form), [index], [], heirs.tolist())


def _mergers(ledger: Ledger) -> Iterator[Revision]:
    """Each form with the commoner one that is most like it."""
    forms = ledger.forms
    holders: defaultdict[int, list[tuple[int, float]]] = defaultdict(list)
    sizes = [form.present.sum() / form.count for form in forms]
    for index in sorted(range(len(forms)), key=lambda index: -forms[index].count):
        form = forms[index]
        shared: Counter[int] = Counter()
        for operation, presence in zip(
            form.operations.tolist(), (form.present / form.count).tolist(), strict=True
        ):
            for other, other_presence in holders[operation]:
                shared[other] += min(presence, other_presence)  # type: ignore[assignment]
            holders[operation].append((index, presence))
        likeness = {other: both / (sizes[index] + sizes[other] - both) for other, both in shared.items()}
        for other in sorted(likeness, key=lambda other: -likeness[other])[:2]:
            if likeness[other] >= ALIKE:
                starts = np.concatenate([form.starts, forms[other].starts])
                merged = ledger.fit(starts, np.concatenate([form.stops, forms[other].stops]))
                if merged:
                    saving = ledger.exchange_saving([index, other], [merged]) + _twin_toll(
                        ledger, [form, forms[other]]
                    )
                    yield Revision(saving, [index, other], [merged], [])


def _joins(ledger: Ledger) -> Iterator[Revision]:
    """Forms that seldom occur but side by side are one task, even if they are cheaper to write apart."""
    owners, starts, stops = ledger.occurrences()
    sessions = np.searchsorted(np.flatnonzero(ledger.stream == END), starts)
    adjoins = (starts[1:] - stops[:-1] <= LONGEST_GAP) & (np.diff(sessions) == 0)
    # A form that comes several times in a row counts once: it may be a loop within a longer routine.
    goes_on = adjoins & (np.diff(owners) == 0)
    opens, closes = np.append(True, ~goes_on), np.append(~goes_on, True)
    owners, starts, stops = owners[opens], starts[opens], stops[closes]
    close = np.flatnonzero(adjoins[~goes_on])
    pairs = owners[close] * len(ledger.forms) + owners[close + 1]
    counts = np.bincount(owners)
    kinds, together = np.unique(pairs, return_counts=True)
    firsts, seconds = np.divmod(kinds, len(ledger.forms))
    bound = together >= INSEPARABLE * np.maximum(counts[firsts], counts[seconds])
    for kind, first, second in zip(
        kinds[bound], firsts[bound].tolist(), seconds[bound].tolist(), strict=True
    ):
        own = close[pairs == kind]
        # Where there are few forms, their runs alternate by necessity. So one of the two must not be a loop.
        is_rule = len(own) >= INSEPARABLE * min(ledger.forms[first].count, ledger.forms[second].count)
        if is_rule and (joined := ledger.fit(starts[own], stops[own + 1])):
            # Of two forms that alternate, the order that is seen more often wins.
            yield Revision(JOIN_BITS * len(own), [first, second], [joined], [])


def _splits(ledger: Ledger) -> Iterator[Revision]:
    """Each form in two, by the optional step that tells most about its other optional steps."""
    for index, form in enumerate(ledger.forms):
        optional = form.operations[(form.present < 0.9 * form.count) & (form.present >= FEWEST_OCCURRENCES)]
        if len(optional) < 2:
            continue
        positions, offsets = positions_in(form.starts, form.stops)
        holds = np.logical_or.reduceat(optional[:, None] == ledger.stream[positions], offsets[:-1], axis=1)
        pivot = holds[np.argmax((np.corrcoef(holds) ** 2).sum(axis=1))]
        halves = [
            half for side in (pivot, ~pivot) if (half := ledger.fit(form.starts[side], form.stops[side]))
        ]
        if halves:
            yield Revision(
                ledger.exchange_saving([index], halves) - _twin_toll(ledger, halves), [index], halves, []
            )


def _twin_toll(ledger: Ledger, twins: list[Form]) -> float:
    return min(map(ledger.toll, twins)) / 2
