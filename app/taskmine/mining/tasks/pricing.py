"""From what a form's occurrences hold to the bits that each part of one costs."""

import math
from typing import NamedTuple

from taskmine.mining.compiled import Ints, Longs, subroutine
from taskmine.mining.tasks.forms import (
    FIXED,
    INVERSION_BITS,
    PLACING_BITS,
    RAREST_SLIP,
    divergence,
)
from taskmine.mining.tasks.stream import Floats, Records

# With no such limits a form could be a mere topic: a few operations in endless disorder.
COMMONEST_REPEAT = 0.3
REPEAT_DISCOUNT = 2.0  # The most bits that a repeat outside a loop may save.
RAREST_LOOP = 0.1


class Census(NamedTuple):
    """What some stretches hold."""

    usage: Records  # Per operation.
    used: Ints  # The operations met.
    members: Ints  # Per step, as are the rest.
    present: Longs
    events: Longs
    unexplained: Longs
    repeats: Longs  # How often each step (column) was repeated right after each step (row).
    inverted: Longs  # How often each step (row) first came after a later one (column).
    sizes: Longs  # How many occurrences have a first step, a second, and so on.


class Totals(NamedTuple):
    occurrences: int
    outliers: int
    inversions: int  # Pairs of steps that first appear out of order,
    jumps: int  # and those pairs with no other first appearance between.


@subroutine
def price(census: Census, totals: Totals, shares: Floats, steps: Records) -> tuple[float, int, float, float]:
    """Fill in the steps. Gives the bits per outlier, the strictness, and the bits to spell and describe."""
    count, outliers = totals.occurrences, totals.outliers
    size, number_bits = len(steps), 0.5 * math.log2(count) + 1  # A rate is worth stating only so precisely.
    events = firsts = 0
    for step in range(size):
        events += census.events[step]
        firsts += census.present[step]
    outlier_rate = max(outliers / (outliers + events), RAREST_SLIP)
    no_outlier_bits = -math.log2(1 - outlier_rate)
    loops, spelling = _price_loops(census, number_bits, no_outlier_bits, steps)
    spelling -= outliers * math.log2(outlier_rate)
    description = number_bits * (3 + size + loops) + loops * math.log2(size)

    repeats = 0
    for step in range(size):
        repeats += _other_repeats(census, steps, step)
    repeat_rate = min(max(repeats / (repeats + firsts), RAREST_SLIP), COMMONEST_REPEAT)
    for step in range(size):
        present, own_repeats = census.present[step], _other_repeats(census, steps, step)
        presence = (present + 0.5) / (count + 1)
        steps[step]["operation"] = census.members[step]
        steps[step]["first_bits"] = -math.log2(presence * (1 - repeat_rate))
        steps[step]["absent_bits"] = -math.log2(1 - presence)
        plain_bits = -math.log2(shares[census.members[step]])
        repeat_bits = -math.log2(repeat_rate * (own_repeats + 1) / (repeats + size))
        steps[step]["repeat_bits"] = max(repeat_bits, plain_bits - REPEAT_DISCOUNT)
        spelling += present * steps[step]["first_bits"] + (count - present) * steps[step]["absent_bits"]
        spelling += own_repeats * steps[step]["repeat_bits"]
        description += plain_bits

    strictness, order_bits = _price_order(census, totals, size)
    return -math.log2(outlier_rate), strictness, spelling + order_bits, description


@subroutine
def _price_loops(
    census: Census, number_bits: float, no_outlier_bits: float, steps: Records
) -> tuple[int, float]:
    """Give a loop to each step whose commonest repeat pays for one. Gives their number and the bits spent."""
    size, loops, spelling = len(steps), 0, 0.0
    for step in range(size):
        target = 0
        for other in range(size):
            if census.repeats[step, other] > census.repeats[step, target]:
                target = other
        taken, events = census.repeats[step, target], census.events[step]
        rate = taken / (events + 1)
        pays = rate > RAREST_LOOP and events * divergence(rate, RAREST_LOOP / 2) > number_bits + math.log2(
            size
        )
        # One way into each step: an operation that echoes every other makes no loop.
        for before in range(size):
            pays &= census.repeats[before, target] < taken + (before >= step)
        if pays:
            loops += 1
        else:
            target, taken, rate = -1, 0, 1e-9
        steps[step]["loop_to"] = target
        steps[step]["loop_bits"] = no_outlier_bits - math.log2(rate)
        steps[step]["leave_bits"] = no_outlier_bits - math.log2(1 - rate)
        spelling += taken * steps[step]["loop_bits"] + (events - taken) * steps[step]["leave_bits"]
    return loops, spelling


@subroutine
def _other_repeats(census: Census, steps: Records, step: int) -> int:
    """The step's repeats that no loop accounts for."""
    repeats = 0
    for before in range(len(steps)):
        if steps[before]["loop_to"] != step:
            repeats += census.repeats[before, step]
    return repeats


@subroutine
def _price_order(census: Census, totals: Totals, size: int) -> tuple[int, float]:
    """The strictness under which the orders seen cost least, and that cost."""
    best, fewest_bits = 0, math.inf
    for strictness in range(len(INVERSION_BITS)):
        bits = (totals.jumps if strictness == FIXED else totals.inversions) * INVERSION_BITS[strictness]
        for nth in range(size):
            bits += census.sizes[nth] * PLACING_BITS[strictness, nth]
        if bits < fewest_bits:
            best, fewest_bits = strictness, bits
    return best, fewest_bits
