"""Codes, packed for the parser."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from taskmine.log import offsets_of
from taskmine.mining.compiled import Indexes, Longs, Words
from taskmine.mining.tasks.forms import INVERSION_BITS, STEP, Code
from taskmine.mining.tasks.stream import Records

LATEST_OPENING_BITS = 12.0
SIGNATURE_WORDS = 4

FORM = np.dtype(
    [
        ("first", np.int64),
        ("strictness", np.uint64),
        ("outlier_bits", np.float64),
        ("closing_bits", np.float64),  # For its name, and for leaving out every step.
    ]
)
# A step of a form. It has the form's bit of a signature if an occurrence could well begin with it.
HOLDER = np.dtype([("form", np.uint32), ("step", np.uint32), ("opening", np.uint64)])


class Book(NamedTuple):
    forms: Records
    steps: Records  # One form's after another's.
    form_of: Indexes  # Per step.
    holders: Records  # By operation.
    holder_offsets: Longs
    signatures: Words  # Per operation, a bit for each form that has it. Forms 256 apart share one.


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
    order = np.argsort(steps["operation"], kind="stable")
    holder_offsets = np.searchsorted(steps["operation"][order], np.arange(operations + 1))
    # Each step that should have come earlier must be left out, or be out of order.
    skipping = np.minimum(steps["absent_bits"], INVERSION_BITS[forms["strictness"]][form_of])
    skipping = np.ceil(skipping * 64) / 64  # Sums of these are exact, whatever forms come before.
    skipped = np.cumsum(skipping) - skipping
    openers = skipped - skipped[forms["first"]][form_of] < LATEST_OPENING_BITS
    signatures = np.zeros((operations + 1, SIGNATURE_WORDS), np.uint64)
    bits = np.uint64(1) << (form_of % 64).astype(np.uint64)
    np.bitwise_or.at(signatures, (steps["operation"], form_of // 64 % SIGNATURE_WORDS), bits)
    holders = np.empty(len(steps), HOLDER)
    holders["form"], holders["step"], holders["opening"] = form_of[order], order, (bits * openers)[order]
    return Book(forms, steps, form_of, holders, holder_offsets, signatures)
