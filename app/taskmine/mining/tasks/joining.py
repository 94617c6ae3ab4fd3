"""Forms that are pieces of one routine. They may be joined even if a little cheaper to write apart."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from taskmine.mining.compiled import Ints, Longs
from taskmine.mining.tasks.beam import LONGEST_GAP
from taskmine.mining.tasks.forms import Form, divergence
from taskmine.mining.tasks.ledger import Ledger
from taskmine.mining.tasks.stream import END

USUALLY = 0.6  # The share of one form's occurrences that must adjoin another's for the pair to be looked at.
INSEPARABLE = 0.85  # Two forms are joined if each is attached to the other so often,
DEPENDENT = 0.95  # or if one is, while the other also stands alone, as a common opening does.
SURPRISING_BITS = 12.0
FEW = 15  # Fewer occurrences may mostly adjoin by luck.
REACH = 3  # How near, in events, the scraps of a garbled occurrence must be.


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
    occurrences = sum(form.count for form in ledger.forms)
    for kind in kinds[together >= USUALLY * fewer].tolist():
        both, own = list(divmod(kind, 1 << 32)), bouts.followed[pairs == kind]
        forms = [ledger.forms[index] for index in both]
        # Where there are only two forms, their bouts alternate by necessity. So the rarer one's single
        # occurrences must adjoin the other at least halfway between by chance and always.
        rarer, commoner = sorted(form.count for form in forms)
        if len(own) < rarer * (1 + commoner / occurrences) / 2:
            continue
        attached = _attachments(ledger, bouts, both, own)
        if _is_bond(len(own), counts[both].tolist(), attached, len(bouts.form)) and (
            joined := ledger.fit(bouts.start[own], bouts.stop[own + 1])
        ):
            yield Join(both, [joined, *filter(None, (_remainder(ledger, form, joined) for form in forms))])


def _is_bond(together: int, counts: list[int], attached: list[float], bouts: int) -> bool:
    fewer, more = sorted(counts)
    by_chance = more / (bouts - fewer + 1)
    is_surprising = (
        together / fewer > by_chance and fewer * divergence(together / fewer, by_chance) > SURPRISING_BITS
    )
    if min(attached) >= INSEPARABLE and together >= USUALLY * more:
        return is_surprising or together >= FEW or min(attached) == 1
    return is_surprising and attached[counts.index(fewer)] >= DEPENDENT


def _bouts_of(ledger: Ledger) -> _Bouts:
    owners, starts, stops = ledger.occurrences()
    sessions = np.searchsorted(np.flatnonzero(ledger.stream == END), starts)
    adjoins = (starts[1:] - stops[:-1] <= LONGEST_GAP) & (np.diff(sessions) == 0)
    ends = ~adjoins | (np.diff(owners) != 0)
    opens, closes = np.append(True, ends), np.append(ends, True)
    return _Bouts(owners[opens], starts[opens], stops[closes], np.flatnonzero(adjoins[ends]))


def _attachments(ledger: Ledger, bouts: _Bouts, both: list[int], own: Longs) -> list[float]:
    """For each of two forms, the share of its bouts that adjoin the other's, or scraps of one."""
    shares = []
    for side, (edges, direction) in enumerate([(bouts.stop, 1), (bouts.start - 1, -1)]):
        apart = bouts.form == both[side]
        apart[own + side] = False
        near = (edges[apart, None] + direction * np.arange(REACH)) % len(ledger.stream)
        events, other = ledger.stream[near], ledger.forms[both[1 - side]]
        in_session = np.logical_and.accumulate(events != END, axis=1)
        scraps = np.isin(events, other.operations) & in_session
        shares.append((len(own) + int(scraps.any(axis=1).sum())) / (len(own) + len(near)))
    return shares


def _remainder(ledger: Ledger, form: Form, joined: Form) -> Form | None:
    outside = ~form.lie_within(joined)
    return ledger.fit(form.starts[outside], form.stops[outside])
