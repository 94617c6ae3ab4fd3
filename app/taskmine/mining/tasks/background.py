"""Background: operations, such as heartbeats, that come whatever the user is doing."""

import numpy as np

from taskmine.mining.compiled import Ints, Longs
from taskmine.mining.tasks.book import book_of
from taskmine.mining.tasks.forms import Code
from taskmine.mining.tasks.parsing import parse
from taskmine.mining.tasks.stream import END, Mask, counts_in, positions_in, runs_of

SUSPECTS = 8  # The commonest operations are examined,
RAREST = 0.01  # if they are at least this share of the events
FEWEST = 20  # and at least so many.
REGULAR = 0.9  # The share of a clock's gaps that are equal.
MOST_SPREAD = 0.35  # The standard deviation of its rate from one neighbour to another, over its mean.
BOUND_LIFT = 3.0  # Two operations are bound if they are neighbours so many times as often as by chance.
INTRUSIVE = 0.7  # How often it comes between bound operations, relative to anywhere.
UNEVEN = 1.6  # The ratio of its rates in two places at which it is no longer indifferent to them.
DOMINANT = 0.2  # Above this share, being one task's step does not make up for cluttering all others.


def find_background(events: Ints, offsets: Longs, operations: int, keep: list[int]) -> Mask:
    background = np.zeros(operations, np.bool_)
    counts = counts_in(events, operations)
    stream = runs_of(events, offsets, background).stream
    for suspect in np.argsort(-counts, kind="stable")[:SUSPECTS].tolist():
        if suspect in keep or counts[suspect] < max(FEWEST, RAREST * len(events)):
            continue
        gaps = _Gaps(stream, suspect)
        if gaps.are_indifferent() or (_is_regular(events, offsets, suspect) and gaps.have_varied_sides()):
            background[suspect] = True
            stream = runs_of(events, offsets, background).stream
    return background


def _is_regular(events: Ints, offsets: Longs, suspect: int) -> bool:
    positions = np.flatnonzero(events == suspect)
    gaps = np.diff(positions)[np.diff(np.searchsorted(offsets, positions, "right")) == 0]
    gaps = gaps[gaps > 1]
    return len(gaps) >= FEWEST and bool(np.bincount(gaps).max() >= REGULAR * len(gaps))


class _Gaps:
    """The gaps between two other, different operations, and whether the suspect fills each."""

    def __init__(self, stream: Ints, suspect: int) -> None:
        positions = np.flatnonzero(stream != suspect)
        before, after = stream[positions[:-1]], stream[positions[1:]]
        inner = (before != END) & (after != END) & (before != after)
        self.before, self.after = before[inner].astype(np.int64), after[inner].astype(np.int64)
        self.filled = (np.diff(positions) > 1)[inner]

    def are_indifferent(self) -> bool:
        """Neighbours do not foretell the suspect, and it breaks up even operations that belong together."""
        if self.filled.sum() < FEWEST:
            return False
        rate = float(self.filled.mean())
        if not all(self._is_uninformative(side, rate) for side in (self.before, self.after)):
            return False
        bound = self._bound()
        return bool(bound.sum() * rate >= FEWEST / 2 and self.filled[bound].mean() >= INTRUSIVE * rate)

    def have_varied_sides(self) -> bool:
        """A step of a fixed routine is regular too, but it always has the same neighbours."""
        sides = (self.before[self.filled], self.after[self.filled])
        return all(len(side) and np.bincount(side).max() < len(side) / 3 for side in sides)

    def _is_uninformative(self, neighbours: Longs, rate: float) -> bool:
        gaps, filled = np.bincount(neighbours), np.bincount(neighbours, self.filled)
        gaps, rates = gaps[gaps > 0], filled[gaps > 0] / gaps[gaps > 0]
        # Sampling alone adds rate * (1 - rate) to the sum for each neighbour.
        variance = (gaps @ (rates - rate) ** 2 - (len(gaps) - 1) * rate * (1 - rate)) / gaps.sum()
        drawn = (rates > 2 * rate) & (gaps * (rates - rate) > 5 * np.sqrt(gaps * rate) + 3)
        return bool(variance <= (MOST_SPREAD * rate) ** 2 and (rate > DOMINANT or not drawn.any()))

    def _bound(self) -> Mask:
        pairs = self.before << 32 | self.after
        _, kind, counts = np.unique(pairs, return_inverse=True, return_counts=True)
        chance = np.bincount(self.before)[self.before] * np.bincount(self.after)[self.after] / len(pairs)
        bound: Mask = counts[kind] >= BOUND_LIFT * chance + 4
        return bound


def find_disguised_steps(events: Ints, offsets: Longs, background: Mask, codes: list[Code]) -> list[int]:
    """Operations taken for background that the tasks, once learnt, show to be a step of many of them.

    Such an operation is in nearly every occurrence of some form, and much rarer in another or between them.
    """
    runs = runs_of(events, offsets, background)
    found = parse(runs.stream, book_of(codes, len(background)))
    counts = np.bincount(found.form, minlength=len(codes))
    # Gap g lies before run g. Those at either end of an occurrence count as its own.
    is_run, ends = runs.stream != END, offsets[1:] - offsets[0]
    gap_stops = runs.start.astype(np.int64)
    gap_stops[~is_run] = ends
    gaps = np.bincount(found.form, found.stop - found.start + 1, len(codes))
    outside = np.ones(len(is_run), np.bool_)
    outside[positions_in(found.start, found.stop + 1)[0]] = False
    disguised = []
    for suspect in np.flatnonzero(background).tolist():
        filled = np.diff(np.searchsorted(np.flatnonzero(events == suspect), gap_stops), prepend=0) > 0
        so_far = np.append(0, np.cumsum(filled))
        held = so_far[found.stop + 1] - so_far[found.start]
        inside = np.bincount(found.form, held, len(codes))
        fills, room = np.append(inside, filled[outside].sum()), np.append(gaps, outside.sum())
        lowest_rate = np.min((fills + 3 * np.sqrt(fills) + 3) / np.maximum(room, 1))
        lacking = counts - np.bincount(found.form, held > 0, len(codes))
        lacking_by_chance = counts * (1 - filled.mean()) ** (gaps / np.maximum(counts, 1))
        is_held = (lacking <= counts / 8) & (lacking_by_chance >= 2 * lacking + FEWEST / 4)
        if np.any(is_held & (inside > UNEVEN * lowest_rate * gaps)):
            disguised.append(suspect)
    return disguised
