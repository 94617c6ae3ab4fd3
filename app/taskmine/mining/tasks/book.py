"""Codes, packed for the parser."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from taskmine.log import offsets_of
from taskmine.mining.compiled import Indexes, Longs, Words
from taskmine.mining.tasks.forms import INVERSION_BITS, STEP, Code
from taskmine.mining.tasks.stream import Mask, Records

LATEST_OPENING_BITS = 12.0

FORM = np.dtype(
    [
        ("first", np.int64),
        ("strictness", np.uint64),
        ("outlier_bits", np.float64),
        ("closing_bits", np.float64),  # For its name, and for leaving out every step.
    ]
)


class Book(NamedTuple):
    forms: Records
    steps: Records  # One form's after another's.
    form_of: Indexes  # Per step.
    holders: Indexes  # The steps, by operation.
    holder_offsets: Longs
    openers: Mask  # Per step, whether an occurrence could well begin with it.
    signatures: Words  # Per operation, a bit for each form that has it. Forms 64 apart share one.


def book_of(codes: Sequence[Code], operations: int) -> Book:
    """Steps whose operation is negative never occur."""
    sizes = np.array([len(code.steps) for code in codes], np.int64)
    steps = np.frombuffer(bytearray().join(code.steps.tobytes() for code in codes), STEP)
    form_of = np.repeat(np.arange(len(codes), dtype=np.uint32), sizes)
    forms = np.zeros(len(codes), FORM)
    forms["first"] = offsets_of(sizes)[:-1]
    forms["strictness"] = [code.strictness for code in codes]
    forms["outlier_bits"] = [code.outlier_bits for code in codes]
    forms["closing_bits"] = np.bincount(form_of, steps["absent_bits"], len(codes))
    forms["closing_bits"] += [code.name_bits for code in codes]
    holders = np.argsort(steps["operation"], kind="stable").astype(np.uint32)
    holder_offsets = np.searchsorted(steps["operation"][holders], np.arange(operations + 1))
    # Each step that should have come earlier must be left out, or be out of order.
    skipping = np.minimum(steps["absent_bits"], INVERSION_BITS[forms["strictness"]][form_of])
    skipping = np.ceil(skipping * 64) / 64  # Sums of these are exact, whatever forms come before.
    skipped = np.cumsum(skipping) - skipping
    openers = skipped - skipped[forms["first"]][form_of] < LATEST_OPENING_BITS
    signatures = np.zeros(operations + 1, np.uint64)
    np.bitwise_or.at(signatures, steps["operation"], np.uint64(1) << (form_of % 64).astype(np.uint64))
    return Book(forms, steps, form_of, holders, holder_offsets, openers, signatures)
