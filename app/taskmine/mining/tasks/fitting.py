"""From stretches of a stream to the form that spells them most briefly."""

import math
from typing import NamedTuple

import numpy as np

from taskmine.mining.compiled import Ints, kernel, subroutine
from taskmine.mining.tasks.forms import (
    FEWEST_OCCURRENCES,
    MOST_STEPS,
    RAREST_SLIP,
    RAREST_STEP,
    STEP,
    Form,
    add_step,
    divergence,
)
from taskmine.mining.tasks.ordering import mend_order, note_inversions
from taskmine.mining.tasks.pricing import Census, Totals, price
from taskmine.mining.tasks.stream import Floats, Mask, Records

MOST_MOVES = 4  # Of steps within the usual order, in one fitting.

USAGE = np.dtype(
    [
        ("step", np.int64),  # Or -1 for an outlier.
        ("latest", np.int64),  # The last stretch that held it, counted from 1.
        ("present", np.int64),
        ("events", np.int64),
        ("unexplained", np.int64),
        ("place", np.float64),  # The sum of how far into each stretch it first appears.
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


class Fitter:
    """Holds the working space, which is as large as the vocabulary."""

    def __init__(self, operations: int) -> None:
        present, events, unexplained, sizes = np.zeros((4, MOST_STEPS), np.int64)
        usage, used = np.zeros(operations, USAGE), np.zeros(operations, np.int32)
        usage["step"] = -1
        repeats, inverted = np.zeros((2, MOST_STEPS, MOST_STEPS), np.int64)
        members = np.zeros(MOST_STEPS, np.int32)
        self.census = Census(usage, used, members, present, events, unexplained, repeats, inverted, sizes)
        self._steps = np.empty(MOST_STEPS, STEP)

    def fit(self, context: Context, starts: Ints, stops: Ints) -> Form | None:
        """None unless enough stretches hold two or more steps, and two steps are in half of those."""
        if len(starts) < FEWEST_OCCURRENCES:
            return None
        census, starts, stops = self.census, starts.copy(), stops.copy()
        size, count, prices = _fit(context, starts, stops, census, self._steps)
        if not count:
            return None
        outlier_bits, strictness, spelling, description = prices
        return Form(
            steps=self._steps[:size].copy(),
            outlier_bits=outlier_bits,
            strictness=strictness,
            starts=starts[:count],
            stops=stops[:count],
            present=census.present[:size].copy(),
            explained=census.events[:size].copy(),
            gained=census.unexplained[:size].copy(),
            spelling_bits=spelling,
            description_bits=description,
        )


@kernel
def _fit(
    context: Context, starts: Ints, stops: Ints, census: Census, steps: Records
) -> tuple[int, int, tuple[float, int, float, float]]:
    """Gives the number of steps, that of occurrences (0 if there is no form), and what `price` does."""
    size = _choose_steps(context, starts, stops, census)
    totals = _count_occurrences(context, starts, stops, census, size)
    for _ in range(MOST_MOVES):
        if not totals.inversions or not mend_order(census, size, totals.occurrences):
            break
        count = totals.occurrences
        totals = _count_occurrences(context, starts[:count], stops[:count], census, size)
    usual_steps = 0
    for step in range(size):
        usual_steps += 2 * census.present[step] >= totals.occurrences
    if totals.occurrences < FEWEST_OCCURRENCES or usual_steps < 2:
        return 0, 0, (0.0, 0, 0.0, 0.0)
    return size, totals.occurrences, price(census, totals, context.shares, steps[:size])


@subroutine
def _choose_steps(context: Context, starts: Ints, stops: Ints, census: Census) -> int:
    """Put the operations that are no mere bystanders in `census.members`, in their usual order."""
    kinds, count, size = 0, len(starts), 0
    for stretch in range(count):
        start, stop = starts[stretch], stops[stretch]
        for position in range(start, stop):
            usage = census.usage[context.stream[position]]
            if usage["latest"] == 0:
                census.used[kinds] = context.stream[position]
                kinds += 1
            if usage["latest"] != stretch + 1:
                usage["latest"] = stretch + 1
                usage["present"] += 1
                usage["place"] += (position - start + 0.5) / (stop - start)
            usage["events"] += 1
            usage["unexplained"] += not context.explained[position]

    strays, noise_elsewhere = 0.0, context.noise_total
    for kind in range(kinds):
        usage = census.usage[census.used[kind]]
        strays += usage["events"] * (2 * usage["present"] < count)
        noise_elsewhere -= usage["unexplained"]
    # A bystander can get in as an outlier, or by standing at either end.
    inside, at_ends = strays / count + RAREST_SLIP, 2 * context.noise_total / context.token_total

    for kind in range(kinds):
        operation = census.used[kind]
        usage, share = census.usage[operation], context.shares[operation]
        elsewhere = max(context.noise[operation] - usage["unexplained"], 0.0)
        stray_share = (elsewhere + share * count) / (max(noise_elsewhere, 0.0) + count)
        if size < MOST_STEPS and _is_step(usage, count, inside * stray_share, at_ends * stray_share, share):
            usage["place"] /= usage["present"]
            place, size = size, size + 1
            while place and census.usage[census.members[place - 1]]["place"] > usage["place"]:
                census.members[place] = census.members[place - 1]
                place -= 1
            census.members[place] = operation

    for kind in range(kinds):
        usage = census.usage[census.used[kind]]
        usage["latest"] = usage["present"] = usage["events"] = usage["unexplained"] = 0
        usage["place"] = 0
    return size


@subroutine
def _is_step(usage: np.void, count: int, inside: float, at_ends: float, share: float) -> bool:
    """Whether an operation is in so many more stretches than chance would put it that naming it pays."""
    seen, rate, chance = usage["present"] / count, usage["events"] / count, 1 - math.exp(-inside - at_ends)
    if usage["present"] < 2 or seen < chance + min(max(RAREST_STEP, chance), (1 - chance) / 2):
        return False
    # Where outliers abound their rate is uncertain. But they fall at random, and a step comes each time.
    at_random = 1 - math.exp(-rate)
    if rate < 3 * inside and seen < (1 + at_random) / 2:
        return False
    return count * divergence(seen, chance) > -math.log2(share)


@subroutine
def _count_occurrences(context: Context, starts: Ints, stops: Ints, census: Census, size: int) -> Totals:
    """Trim the stretches to their steps and move those with two or more to the front."""
    for step in range(size):
        census.usage[census.members[step]]["step"] = step
        census.present[step] = census.events[step] = census.unexplained[step] = census.sizes[step] = 0
        for other in range(size):
            census.repeats[step, other] = census.inverted[step, other] = 0
    stream, usage = context.stream, census.usage
    count = outliers = inversions = jumps = 0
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
        distinct = previous = newest = 0
        for position in range(start, stop):
            step = usage[stream[position]]["step"]
            if step < 0:
                outliers += 1
                continue
            census.events[step] += 1
            census.unexplained[step] += not context.explained[position]
            if usage[stream[position]]["latest"] == count:
                census.repeats[previous, step] += 1
            else:
                usage[stream[position]]["latest"] = count
                low, high, later = add_step(low, high, step)
                inversions, jumps, newest = inversions + later, jumps + (step < newest), step
                if later:
                    note_inversions(census, step, low, high)
                census.present[step] += 1
                census.sizes[distinct] += 1
                distinct += 1
            previous = step
    for step in range(size):
        usage[census.members[step]]["step"], usage[census.members[step]]["latest"] = -1, 0
    return Totals(count, outliers, inversions, jumps)
