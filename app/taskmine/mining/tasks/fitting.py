"""From stretches of a stream to the form that spells them most briefly."""

import math
from typing import NamedTuple

import numpy as np

from taskmine.mining.compiled import Ints, Longs, kernel, subroutine
from taskmine.mining.tasks.forms import (
    INVERSION_BITS,
    MOST_STEPS,
    PLACING_BITS,
    STEP,
    Form,
    add_step,
    divergence,
)
from taskmine.mining.tasks.stream import Floats, Mask, Records

FEWEST_OCCURRENCES = 3
RAREST_STEP = 0.1  # What fewer occurrences hold is an outlier.
RAREST_SLIP = (
    0.02  # Outliers and repeats stay affordable, or a form fitted to clean stretches would see none.
)
DOUBTFUL_PLACE = 0.02
RAREST_LOOP = 0.1
REPEAT_DISCOUNT = 2.0
COMMONEST_REPEAT = 0.3  # Or a form could be a mere topic: a few operations in endless disorder.

USAGE = np.dtype(
    [
        ("step", np.int64),  # Or -1 for an outlier.
        ("latest", np.int64),  # The last stretch that held it, counted from 1.
        ("present", np.int64),
        ("events", np.int64),
        ("unexplained", np.int64),
        ("place", np.float64),  # The sum of its weighted places: how far into each stretch it first appears.
        ("weight", np.float64),
        ("lone_place", np.float64),  # In the latest stretch, or -1 once it has appeared there again.
    ]
)


class Context(NamedTuple):
    """A stream, and what the present forms leave unexplained in it."""

    stream: Ints
    explained: Mask
    shares: Floats  # Each operation's share of the stream.
    noise: Floats  # Each operation's unexplained events.
    noise_total: float
    token_total: float  # Unexplained events and occurrences.


class Tally(NamedTuple):
    usage: Records  # Per operation.
    used: Ints  # The operations met.
    members: Ints  # Per step, as are the rest.
    present: Longs
    events: Longs
    unexplained: Longs
    repeats: Longs  # How often each step (column) was repeated right after each step (row).
    sizes: Longs  # How many occurrences have a first step, a second, and so on.


class Fitter:
    """Holds the working space, which is as large as the vocabulary."""

    def __init__(self, operations: int) -> None:
        present, events, unexplained, sizes = np.zeros((4, MOST_STEPS), np.int64)
        usage, used = np.zeros(operations, USAGE), np.zeros(operations, np.int32)
        usage["step"] = -1
        members, repeats = np.zeros(MOST_STEPS, np.int32), np.zeros((MOST_STEPS, MOST_STEPS), np.int64)
        self.tally = Tally(usage, used, members, present, events, unexplained, repeats, sizes)

    def fit(self, context: Context, starts: Ints, stops: Ints) -> Form | None:
        """None unless enough stretches hold two or more steps, and two steps are in half of those."""
        if len(starts) < FEWEST_OCCURRENCES:
            return None
        tally, starts, stops = self.tally, starts.copy(), stops.copy()
        size = _choose_steps(context, starts, stops, tally)
        count, outliers, inversions = _tally_occurrences(context, starts, stops, tally, size)
        present = tally.present[:size].copy()
        if count < FEWEST_OCCURRENCES or np.count_nonzero(2 * present >= count) < 2:
            return None
        steps = np.empty(size, STEP)
        outlier_bits, strictness, spelling, description = _price(
            tally, context.shares, count, outliers, inversions, steps
        )
        events = tally.events[:size].copy()
        return Form(
            steps,
            outlier_bits,
            strictness,
            starts[:count],
            stops[:count],
            present,
            events,
            spelling,
            description,
        )


@kernel
def _choose_steps(context: Context, starts: Ints, stops: Ints, tally: Tally) -> int:
    """Put the operations that are no mere bystanders in `tally.members`, in their usual order."""
    kinds, count, size = 0, len(starts), 0
    for stretch in range(count):
        start, stop = starts[stretch], stops[stretch]
        for position in range(start, stop):
            usage = tally.usage[context.stream[position]]
            if usage["latest"] == 0:
                tally.used[kinds] = context.stream[position]
                kinds += 1
            if usage["latest"] != stretch + 1:
                usage["latest"] = stretch + 1
                usage["present"] += 1
                usage["lone_place"] = (position - start + 0.5) / (stop - start)
                usage["place"] += usage["lone_place"]
                usage["weight"] += 1
            elif usage["lone_place"] >= 0:
                # The first may have been a stray, which says little about where the step belongs.
                usage["place"] -= (1 - DOUBTFUL_PLACE) * usage["lone_place"]
                usage["weight"] -= 1 - DOUBTFUL_PLACE
                usage["lone_place"] = -1
            usage["events"] += 1
            usage["unexplained"] += not context.explained[position]

    strays, noise_elsewhere = 0.0, context.noise_total
    for kind in range(kinds):
        usage = tally.usage[tally.used[kind]]
        strays += usage["events"] * (2 * usage["present"] < count)
        noise_elsewhere -= usage["unexplained"]
    # A bystander can get in as an outlier, or by standing at either end.
    inside, at_ends = strays / count + RAREST_SLIP, 2 * context.noise_total / context.token_total

    for kind in range(kinds):
        operation = tally.used[kind]
        usage, share = tally.usage[operation], context.shares[operation]
        elsewhere = max(context.noise[operation] - usage["unexplained"], 0.0)
        stray_share = (elsewhere + share * count) / (max(noise_elsewhere, 0.0) + count)
        if size < MOST_STEPS and _is_step(usage, count, inside * stray_share, at_ends * stray_share, share):
            usage["place"] /= usage["weight"]
            place, size = size, size + 1
            while place and tally.usage[tally.members[place - 1]]["place"] > usage["place"]:
                tally.members[place] = tally.members[place - 1]
                place -= 1
            tally.members[place] = operation

    for kind in range(kinds):
        usage = tally.usage[tally.used[kind]]
        usage["latest"] = usage["present"] = usage["events"] = usage["unexplained"] = 0
        usage["place"] = usage["weight"] = 0
    return size


@subroutine
def _is_step(usage: np.void, count: int, inside: float, at_ends: float, share: float) -> bool:
    """Whether an operation is in so many more stretches than chance would put it that naming it pays."""
    seen, rate, chance = usage["present"] / count, usage["events"] / count, 1 - math.exp(-inside - at_ends)
    if usage["present"] < 2 or seen < chance + min(max(RAREST_STEP, chance), (1 - chance) / 2):
        return False
    # Where outliers abound their rate is uncertain. But they fall at random, while a step comes once each time.
    at_random = 1 - math.exp(-rate)
    if rate < 3 * inside and seen < (1 + at_random) / 2:
        return False
    return count * divergence(seen, chance) > -math.log2(share)


@kernel
def _tally_occurrences(
    context: Context, starts: Ints, stops: Ints, tally: Tally, size: int
) -> tuple[int, int, int]:
    """Trim the stretches to their steps and move those with two or more to the front.

    Gives their number, their outliers, and their pairs of steps that are out of order.
    """
    for step in range(size):
        tally.usage[tally.members[step]]["step"] = step
        tally.present[step] = tally.events[step] = tally.unexplained[step] = tally.sizes[step] = 0
        for other in range(size):
            tally.repeats[step, other] = 0
    stream, usage = context.stream, tally.usage
    count = outliers = inversions = 0
    for stretch in range(len(starts)):
        start, stop = starts[stretch], stops[stretch]
        while start < stop and usage[stream[start]]["step"] < 0:
            start += 1
        while start < stop and usage[stream[stop - 1]]["step"] < 0:
            stop -= 1
        second = start
        while second < stop and (stream[second] == stream[start] or usage[stream[second]]["step"] < 0):
            second += 1
        if second == stop:
            continue
        starts[count], stops[count] = start, stop
        count += 1
        low = high = np.uint64(0)
        distinct = previous = 0
        for position in range(start, stop):
            step = usage[stream[position]]["step"]
            if step < 0:
                outliers += 1
                continue
            tally.events[step] += 1
            tally.unexplained[step] += not context.explained[position]
            if usage[stream[position]]["latest"] == count:
                tally.repeats[previous, step] += 1
            else:
                usage[stream[position]]["latest"] = count
                low, high, later = add_step(low, high, step)
                inversions += later
                tally.present[step] += 1
                tally.sizes[distinct] += 1
                distinct += 1
            previous = step
    for step in range(size):
        usage[tally.members[step]]["step"], usage[tally.members[step]]["latest"] = -1, 0
    return count, outliers, inversions


@kernel
def _price(
    tally: Tally, shares: Floats, count: int, outliers: int, inversions: int, steps: Records
) -> tuple[float, int, float, float]:
    """Fill in the steps. Gives the bits per outlier, the strictness, and the bits to spell and describe."""
    size, number_bits = len(steps), 0.5 * math.log2(count) + 1  # A rate is worth stating only so precisely.
    events = firsts = 0
    for step in range(size):
        events += tally.events[step]
        firsts += tally.present[step]
    outlier_rate = max(outliers / (outliers + events), RAREST_SLIP)
    no_outlier_bits = -math.log2(1 - outlier_rate)
    loops, spelling = _price_loops(tally, number_bits, no_outlier_bits, steps)
    spelling -= outliers * math.log2(outlier_rate)
    description = number_bits * (3 + size + loops) + loops * math.log2(size)

    repeats = 0
    for step in range(size):
        repeats += _other_repeats(tally, steps, step)
    repeat_rate = min(max(repeats / (repeats + firsts), RAREST_SLIP), COMMONEST_REPEAT)
    for step in range(size):
        present, own_repeats = tally.present[step], _other_repeats(tally, steps, step)
        presence = (present + 0.5) / (count + 1)
        steps[step]["operation"] = tally.members[step]
        steps[step]["first_bits"] = -math.log2(presence * (1 - repeat_rate))
        steps[step]["absent_bits"] = -math.log2(1 - presence)
        plain_bits = -math.log2(shares[tally.members[step]])
        repeat_bits = -math.log2(repeat_rate * (own_repeats + 1) / (repeats + size))
        steps[step]["repeat_bits"] = max(repeat_bits, plain_bits - REPEAT_DISCOUNT)
        spelling += present * steps[step]["first_bits"] + (count - present) * steps[step]["absent_bits"]
        spelling += own_repeats * steps[step]["repeat_bits"]
        description += plain_bits

    strictness, order_bits = _price_order(tally, size, inversions)
    return -math.log2(outlier_rate), strictness, spelling + order_bits, description


@subroutine
def _price_loops(
    tally: Tally, number_bits: float, no_outlier_bits: float, steps: Records
) -> tuple[int, float]:
    """Give a loop to each step whose commonest repeat pays for one. Gives their number and the bits spent."""
    size, loops, spelling = len(steps), 0, 0.0
    for step in range(size):
        target = 0
        for other in range(size):
            if tally.repeats[step, other] > tally.repeats[step, target]:
                target = other
        taken, events = tally.repeats[step, target], tally.events[step]
        rate = taken / (events + 1)
        pays = rate > RAREST_LOOP and events * divergence(rate, RAREST_STEP / 2) > number_bits + math.log2(
            size
        )
        # One way into each step: an operation that echoes every other makes no loop.
        for before in range(size):
            pays &= tally.repeats[before, target] < taken + (before >= step)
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
def _other_repeats(tally: Tally, steps: Records, step: int) -> int:
    """The step's repeats that no loop accounts for."""
    repeats = 0
    for before in range(len(steps)):
        if steps[before]["loop_to"] != step:
            repeats += tally.repeats[before, step]
    return repeats


@subroutine
def _price_order(tally: Tally, size: int, inversions: int) -> tuple[int, float]:
    """The strictness under which the orders seen cost least, and that cost."""
    best, fewest_bits = 0, math.inf
    for strictness in range(len(INVERSION_BITS)):
        bits = inversions * INVERSION_BITS[strictness]
        for nth in range(size):
            bits += tally.sizes[nth] * PLACING_BITS[strictness, nth]
        if bits < fewest_bits:
            best, fewest_bits = strictness, bits
    return best, fewest_bits
