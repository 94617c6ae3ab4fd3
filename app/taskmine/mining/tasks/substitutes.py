"""What each form adds to the others, found by parsing some of its occurrences without it."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from taskmine.log import offsets_of
from taskmine.mining.compiled import Ints, Longs
from taskmine.mining.tasks.book import book_of
from taskmine.mining.tasks.forms import Form
from taskmine.mining.tasks.ledger import Ledger
from taskmine.mining.tasks.parsing import parse
from taskmine.mining.tasks.stream import END, positions_in

SAMPLED = 64  # Occurrences per form.
HEIR = 0.1  # A form that takes over this share of another's occurrences is its heir.


class Substitute(NamedTuple):
    heirs: dict[int, float]  # How many more occurrences each would have.
    saving: float  # By doing without the form. It is negative if the form is of use.
    uncovered: float  # The share of its events that no other form would explain.


def substitutes(ledger: Ledger) -> Iterator[Substitute]:
    bits = ledger.token_bits()
    stream, sampled, bounds = _sample(ledger.stream, ledger.forms)
    bans = np.repeat(np.arange(len(sampled), dtype=np.int32), sampled)
    found = parse(stream, book_of(ledger.codes(), ledger.operations), bans)
    names, explained = found.form + ledger.operations, found.explained
    explained_bits = np.append(0, np.cumsum(bits[stream] * explained))
    spelling = explained_bits[found.stop] - explained_bits[found.start] - bits[names] - found.saved
    for index, (first, last) in enumerate(pairwise(bounds.tolist())):
        form, own = ledger.forms[index], slice(*found.start.searchsorted([first, last]))
        taken = np.bincount(found.form[own])
        heirs = np.flatnonzero(taken >= HEIR * sampled[index])
        if not len(heirs):
            yield Substitute({}, 0.0, 1.0)
            continue
        events, scale = stream[first:last], form.count / sampled[index]
        was_explained = (events[:, None] == form.operations).any(axis=1)
        freed, caught = (
            events[was_explained & ~explained[first:last]],
            events[~was_explained & explained[first:last]],
        )
        tokens = np.concatenate([[ledger.operations + index], names[own], freed, caught])
        changes = np.repeat([-form.count, scale, -scale], [1, len(names[own]) + len(freed), len(caught)])
        saving = ledger.token_saving(tokens, changes) + form.bits - scale * spelling[own].sum()
        yield Substitute(
            {heir: taken[heir] * scale for heir in heirs.tolist()}, saving, len(freed) / was_explained.sum()
        )


def _sample(stream: Ints, forms: list[Form]) -> tuple[Ints, Longs, Longs]:
    """A stream with an occurrence for each session, how many each form has in it, and where they lie."""
    strides = [-(-form.count // SAMPLED) for form in forms]
    starts = [form.starts[::stride] for form, stride in zip(forms, strides, strict=True)]
    stops = [form.stops[::stride] for form, stride in zip(forms, strides, strict=True)]
    positions, offsets = positions_in(np.concatenate(starts), np.concatenate(stops) + 1)
    sample, sampled = stream[positions], np.array([len(own) for own in starts])
    sample[offsets[1:] - 1] = END
    return sample, sampled, offsets[offsets_of(sampled)]
