"""The usual order of a form's steps."""

import math

import numpy as np

from taskmine.mining.compiled import lowest_bit, subroutine
from taskmine.mining.tasks.pricing import Census


@subroutine
def note_inversions(census: Census, step: int, low: np.uint64, high: np.uint64) -> None:
    """Count a step as late for each of the steps already seen that should have come after it."""
    for first, seen in ((0, low), (64, high)):
        while seen and first + 63 > step:
            other = first + lowest_bit(seen)
            census.inverted[step, other] += other > step
            seen &= seen - np.uint64(1)


@subroutine
def mend_order(census: Census, size: int, count: int) -> bool:
    """Move the step that is most out of place, if any clearly is. A few strays can drag its mean far off."""
    most, moved, target = 0.0, 0, 0
    for step in range(size):
        for direction in (-1, 1):
            gain, other = 0.0, step + direction
            while 0 <= other < size:
                both = census.present[step] * census.present[other] / count
                gain += 2 * census.inverted[min(step, other), max(step, other)] - both
                if gain > max(most, 2 * abs(other - step) * math.sqrt(census.present[step])):
                    most, moved, target = gain, step, other
                other += direction
    operation, direction = census.members[moved], 1 if target > moved else -1
    for place in range(moved, target, direction):
        census.members[place] = census.members[place + direction]
    census.members[target] = operation
    return most > 0
