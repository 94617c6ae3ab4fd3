"""Forms that are pieces of one routine. They are joined even if they are cheaper to write apart."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from taskmine.mining.compiled import Ints, Longs
from taskmine.mining.tasks.beam import LONGEST_GAP
from taskmine.mining.tasks.forms import Form
from taskmine.mining.tasks.ledger import Ledger
from taskmine.mining.tasks.stream import END

USUALLY = 0.6  # The share of one form's occurrences that must adjoin another's for the pair to be looked at.
INSEPARABLE = 0.85  # Two forms are joined if each is attached to the other so often,
DEPENDENT = 0.95  # or if one is, while the other also stands alone, as a common opening does.
SURPRISING_BITS = 12.0
FEW = 15  # Fewer occurrences may mostly adjoin by luck.
REACH = 3  # A form is attached where one of the other's operations is this near: that one may be garbled.


class Join(NamedTuple):
    old: list[int]
    new: list[Form]


class _Bouts(NamedTuple):
    """Occurrences, with several of one form in a row as one: they may be a loop within a longer routine."""

    form: Longs
    start: Ints
    stop: Ints
    followed: Longs  # The bouts that the next one adjoins.


def joins(ledger: Ledger) -> Iterator[Join]:
    bouts = _bouts_of(ledger)
    pairs, counts = bouts.form[bouts.followed] << 32 | bouts.form[bouts.followed + 1], np.bincount(bouts.form)
    kinds, together = np.unique(pairs, return_counts=True)
    fewer = np.minimum(counts[kinds >> 32], counts[kinds & 0xFFFFFFFF])
    for kind in kinds[together >= USUALLY * fewer].tolist():
        both, own = list(divmod(kind, 1 << 32)), bouts.followed[pairs == kind]
        first, second = (ledger.forms[index] for index in both)
        attached = (
            _attachment(ledger.stream, bouts.stop[bouts.form == both[0]], 1, second),
            _attachment(ledger.stream, bouts.start[bouts.form == both[1]] - 1, -1, first),
        )
        surprise = len(own) * math.log2((len(bouts.form) - counts[both].min()) / counts[both].max())
        is_mutual = min(attached) >= INSEPARABLE and len(own) >= USUALLY * counts[both].max()
        is_mutual &= min(attached) == 1 or len(own) >= FEW or surprise > SURPRISING_BITS
        is_dependent = attached[int(counts[both].argmin())] >= DEPENDENT and surprise > SURPRISING_BITS
        # Where there are only two forms, their bouts alternate by necessity. So one must not be a loop.
        if (is_mutual or is_dependent) and len(own) >= USUALLY * min(first.count, second.count):
            starts, stops = bouts.start[own], bouts.stop[own + 1]
            if joined := ledger.fit(starts, stops):
                alone = [
                    form for form, share in zip((first, second), attached, strict=True) if share < INSEPARABLE
                ]
                rest = [_remainder(ledger, form, joined) for form in alone]
                yield Join(both, [joined, *filter(None, rest)])


def _bouts_of(ledger: Ledger) -> _Bouts:
    owners, starts, stops = ledger.occurrences()
    sessions = np.searchsorted(np.flatnonzero(ledger.stream == END), starts)
    adjoins = (starts[1:] - stops[:-1] <= LONGEST_GAP) & (np.diff(sessions) == 0)
    ends = ~adjoins | (np.diff(owners) != 0)
    opens, closes = np.append(True, ends), np.append(ends, True)
    return _Bouts(owners[opens], starts[opens], stops[closes], np.flatnonzero(adjoins[ends]))


def _attachment(stream: Ints, positions: Ints, direction: int, other: Form) -> float:
    """The share of the positions from which, going one way, an operation of the other form is in reach."""
    near = stream.take(positions[:, None] + direction * np.arange(REACH), mode="wrap")
    in_session = np.logical_and.accumulate(near != END, axis=1)
    return float((np.isin(near, other.operations) & in_session).any(axis=1).mean())


def _remainder(ledger: Ledger, form: Form, joined: Form) -> Form | None:
    outside = ~form.lie_within(joined)
    return ledger.fit(form.starts[outside], form.stops[outside])
