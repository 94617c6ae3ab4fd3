"""The model of one form of a task, as the bits that it takes to spell out an occurrence.

An occurrence holds each step with that step's own probability. The steps first appear in an order that
strays from the usual one by Mallows's model, which runs from a fixed routine to a free order. After any
step may come an outlier, the step that it usually loops back to, or a repeat of any other.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from taskmine.mining.compiled import Ints, Longs, count_bits, subroutine
from taskmine.mining.tasks.stream import Floats, Mask, Records

MOST_STEPS = 128  # The steps seen so far are kept in two words.
FEWEST_OCCURRENCES = 3
RAREST_STEP = 0.1  # What fewer occurrences hold is an outlier.
# Outliers and repeats stay affordable, or a form fitted to clean stretches would see none.
RAREST_SLIP = 0.02

STEP = np.dtype(
    [
        ("operation", np.int32),
        ("loop_to", np.int32),  # The step that is usually repeated after this one, or -1.
        ("noise_bits", np.float64),  # What one of its events would cost outside any task.
        ("first_bits", np.float64),  # To appear.
        ("absent_bits", np.float64),  # To be left out.
        ("repeat_bits", np.float64),  # To appear again, other than by a loop.
        ("loop_bits", np.float64),  # To be followed by `loop_to`.
        ("leave_bits", np.float64),  # To be followed by anything else.
    ]
)

# By strictness: the bits for each pair of steps that is out of order, and for placing the nth step at all.
INVERSION_BITS = np.array([0, 0.05, 0.12, 0.25, 0.5, 1, 1.5, 2, 3, 4, 6, 12])
# The strictest order counts only jumps back from one step to the next. In a long routine a single stray of
# a late step would otherwise be out of order with everything after it.
FIXED = len(INVERSION_BITS) - 1
PLACING_BITS = np.log2(np.cumsum(2.0 ** -np.outer(INVERSION_BITS, np.arange(MOST_STEPS)), axis=1))


class Code(NamedTuple):
    """All that is needed to recognise a form."""

    steps: Records  # In the usual order.
    name_bits: float
    outlier_bits: float
    strictness: int  # Indexes `INVERSION_BITS`.


@dataclass(eq=False, kw_only=True)
class Form:
    """A code fitted to its occurrences in a stream."""

    steps: Records
    outlier_bits: float
    strictness: int
    starts: Ints
    stops: Ints
    present: Longs  # Per step, the occurrences that hold it.
    explained: Longs  # Per step, its events in them,
    gained: Longs  # and those of them that were noise before.
    spelling_bits: float  # For all occurrences, beyond their names.
    description_bits: float  # For the form itself.

    def __post_init__(self) -> None:
        self.operations: Ints = np.ascontiguousarray(self.steps["operation"])
        self.key = frozenset(self.operations.tolist())
        self.count = len(self.starts)
        self.bits = self.spelling_bits + self.description_bits

    def lie_within(self, other: "Form") -> Mask:
        """Which occurrences begin inside one of the other form's, which must ascend."""
        inside: Mask = other.starts.searchsorted(self.starts, "right") > other.stops.searchsorted(
            self.starts, "right"
        )
        return inside

    def code(self, noise_bits: Floats, name_bits: float) -> Code:
        self.steps["noise_bits"] = noise_bits[self.operations]
        return Code(self.steps, name_bits, self.outlier_bits, self.strictness)


def loose_code(operations: Sequence[int] | Ints, noise_bits: Floats, name_bits: float, slack: float) -> Code:
    """A code for a bare set: any order, and `slack` as the chance of an outlier, a repeat or an omission."""
    steps = np.zeros(len(operations), STEP)
    steps["operation"], steps["loop_to"], steps["noise_bits"] = operations, -1, noise_bits
    steps["first_bits"], steps["absent_bits"] = -2 * math.log2(1 - slack), -math.log2(slack)
    steps["repeat_bits"], steps["leave_bits"] = math.log2(len(steps) / slack), -math.log2(1 - slack)
    return Code(steps, name_bits, -math.log2(slack), 0)


@subroutine
def add_step(low: np.uint64, high: np.uint64, step: int) -> tuple[np.uint64, np.uint64, int]:
    """Add a step to a set of two words, and count those in the set that should have come after it."""
    place = np.uint64(step & 63)
    if step < 64:
        return low | np.uint64(1) << place, high, count_bits(low >> place) + count_bits(high)
    return low, high | np.uint64(1) << place, count_bits(high >> place)


@subroutine
def divergence(seen: float, expected: float) -> float:
    """The bits per trial gained by knowing that something happens at the rate seen, not the one expected."""
    bits = seen * math.log2(seen / expected)
    return bits + (1 - seen) * math.log2((1 - seen) / (1 - expected)) if seen < 1 else bits
