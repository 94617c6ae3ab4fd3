"""The outliers of given sets, as far as a cutoff needs them. Only live spans are read, as in the search."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from taskmine.mining.baskets import Baskets, Partners, bit_rows, count_shared
from taskmine.mining.budget import Budget
from taskmine.mining.cohesion.branch import Branch, fill_branch
from taskmine.mining.cohesion.live import Few, read_sessions, take_sessions
from taskmine.mining.cohesion.median import Batch, step_onto
from taskmine.mining.cohesion.shelves import HEADER, Spans
from taskmine.mining.cohesion.spans import SpanFinder
from taskmine.mining.compiled import Ints, Words, kernel
from taskmine.mining.index import LogIndex, Runs
from taskmine.mining.outliers import Scratch, mark_members

_fill_branch = kernel(fill_branch)


def slack_of(size: int, cutoff: float) -> int:
    return max(math.floor(size - cutoff), 0)


def capped_histograms(index: LogIndex, sets: Sequence[Ints], cutoff: float) -> list[Ints]:
    """For each set of two or more, its sessions by their outliers. The last bar has all beyond the slack."""
    baskets = Baskets(index, threshold=0, among=np.unique(np.concatenate(sets)))
    groups: defaultdict[int, defaultdict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for number, members in enumerate(sets):
        groups[len(members)][int(baskets.rank_of[members].max())].append(number)

    finder, scratch = SpanFinder(baskets, Budget(math.inf)), Scratch.for_index(index)
    found: dict[int, Ints] = {}
    for size, by_root in groups.items():
        spans = finder.find(size, size, slack_of(size, cutoff))
        for root, numbers in by_root.items():
            partners = baskets.partners(root)
            ranks = np.sort([baskets.rank_of[sets[number]] for number in numbers]).astype(np.int32)
            batch, branch = Batch.of(root - 1 - ranks[:, :-1]), _branch_of(spans, root, partners)
            bars = np.zeros((len(numbers), slack_of(size, cutoff) + 2), np.int32)
            bitsets, few = (branch.held[0].copy(), branch.near[0].copy()), Few.for_spans(len(branch.spans))
            _fill_bars(index.runs, partners, branch, batch, bitsets, few, scratch, bars)
            found |= dict(zip(numbers, bars, strict=True))
    return [found[number] for number in range(len(sets))]


def _branch_of(spans: Spans, root: int, partners: Partners) -> Branch:
    count = int(spans.counts[:, root].sum())
    near = bit_rows(root + 1, count)
    branch = Branch(partners.held, near[:-1], near[-1], np.empty((count, HEADER), np.uint32))
    by_rank = bit_rows((root | 63) + 1, count)
    _fill_branch(
        spans, root, np.ascontiguousarray(partners.ranks), np.empty(count, np.uint32), by_rank, branch
    )
    return branch


@kernel
def _fill_bars(
    runs: Runs,
    partners: Partners,
    branch: Branch,
    batch: Batch,
    bitsets: tuple[Words, Words],
    few: Few,
    scratch: Scratch,
    bars: Ints,
) -> None:
    (held, live), beyond = bitsets, bars.shape[1] - 1
    for row in range(len(bars)):
        members, word = batch.members[row], 0
        step_onto(partners, branch, batch.partners[row], members, held, live)
        bars[row, beyond] = count_shared(held, held)
        mark_members(members, scratch, 1)
        while word < len(live):
            sessions, word = take_sessions(branch, live, word, few)
            read_sessions(runs, members, sessions, 0, few, scratch)
            for session in range(sessions):
                bars[row, beyond] -= 1
                bars[row, min(few.outliers[session], beyond)] += 1
        mark_members(members, scratch, 0)
