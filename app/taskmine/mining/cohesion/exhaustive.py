"""`--all`: every frequent itemset, from mlxtend, once a bounded count has shown that they fit."""

import ctypes
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain

import numpy as np

from taskmine.errors import LimitError
from taskmine.log import offsets_of
from taskmine.mining.baskets import Baskets
from taskmine.mining.budget import Budget, OutOfBudgetError, spread
from taskmine.mining.cohesion.branch import Branch, whole_sessions
from taskmine.mining.cohesion.live import Few
from taskmine.mining.cohesion.median import Batch, Tally, find_medians, scored, single_operations
from taskmine.mining.cohesion.walk import BATCH, BEGIN, END, Goal, Path, walk
from taskmine.mining.compiled import Ints, kernel
from taskmine.mining.outliers import Scratch
from taskmine.mining.search import Search

MOST_ITEMSETS = 1_000_000
SECONDS_TO_UNWIND = 0.5
MOST_CELLS = 5_000_000  # mlxtend keeps about 500 bytes for each frequent operation of each session.

_find_medians, _walk = kernel(find_medians), kernel(walk)


def fill(search: Search) -> None:
    index, budget, baskets = search.index, search.budget, Baskets(search.index, search.threshold)
    sessions, longest_session = len(baskets.sizes), int(np.diff(search.index.offsets).max())
    runs, goal = index.runs, Goal(search.threshold, 2, longest_session, sessions, 0.0)

    def score(sets: Ints) -> None:
        partners = baskets.partners(int(sets[0, -1]))
        batch = Batch.of(np.searchsorted(-partners.ranks, -sets[:, :-1]).astype(np.int32))
        branch, scratch = whole_sessions(index, partners), Scratch.for_index(index)
        histogram, few = np.empty(goal.slack + 1, np.int32), Few.for_spans(len(partners.sessions))
        tally = Tally(branch.held[0].copy(), branch.held[0].copy(), histogram, few)
        kept = _find_medians(runs, partners, branch, goal, batch, len(sets), tally, scratch, budget.stop)
        search.board.add(*scored(index, goal, batch, kept, scratch, budget))

    by_size: dict[int, Ints] = {}
    for size in search.sizes():
        if size == search.bounds.min_size and size <= baskets.largest_size:
            _refuse_too_many(baskets, search)
            by_size = frequent_itemsets(baskets, search.bounds.max_size, search.budget)
        if size not in by_size:
            return
        if size == 1:
            search.board.add(*single_operations(baskets))
        else:
            search.spread(score, _batches_by_root(by_size[size]))


def count_frequent(baskets: Baskets, max_size: int, limit: int, budget: Budget) -> int:
    """How many itemsets up to that size are frequent, or `limit + 1` if more than the limit are."""
    total, lock, goal = len(baskets.codes), threading.Lock(), Goal(baskets.threshold, 2, 0, 1, 0.0)
    size = min(max_size, baskets.largest_size)

    def count_with_root(root: int) -> None:
        nonlocal total
        if total > limit:
            return
        for found in _counts(whole_sessions(baskets.index, baskets.partners(root)), size, goal, budget):
            with lock:
                total += found
            if total > limit:
                return

    if size > 1:
        spread(count_with_root, range(1, len(baskets.codes)), budget)
    return min(total, limit + 1)


def _counts(branch: Branch, size: int, goal: Goal, budget: Budget) -> Iterator[int]:
    """The number of candidates in each batch of a walk."""
    (rows, words), depth, found = branch.held.shape, BEGIN, np.empty((BATCH, size - 1), np.int32)
    held, live = np.empty((2, size, words), np.uint64)
    choices, is_candidate = np.empty((2, size, rows), np.int32)
    path = Path(held, live, choices, np.empty((size, 2), np.int32), is_candidate, np.empty(rows, np.int32))
    while depth != END:
        count, depth = _walk(branch, goal, path, depth, found, budget.stop)
        yield count


def frequent_itemsets(baskets: Baskets, max_size: int, budget: Budget) -> dict[int, Ints]:
    """The frequent itemsets of each size, as ascending rows of ranks."""
    import pandas as pd
    from scipy.sparse import csc_matrix

    with warnings.catch_warnings():  # Its import turns deprecation warnings on for the whole process.
        from mlxtend.frequent_patterns import fpgrowth

    columns, sessions = [baskets.index.sessions_of(code) for code in baskets.codes], len(baskets.sizes)
    cells, offsets = np.concatenate(columns), offsets_of(baskets.index.supports[baskets.codes])
    matrix = csc_matrix((np.ones(len(cells), np.bool_), cells, offsets), shape=(sessions, len(columns)))
    with _interrupted_when_spent(budget):
        # Half a session under the threshold is safe from rounding either way.
        share = (baskets.threshold - 0.5) / sessions
        itemsets = fpgrowth(pd.DataFrame.sparse.from_spmatrix(matrix), share, max_len=max_size)["itemsets"]
    return {
        size: np.sort(np.fromiter(chain.from_iterable(group), np.int32).reshape(-1, size))
        for size, group in itemsets.groupby(itemsets.map(len))
    }


def _refuse_too_many(baskets: Baskets, search: Search) -> None:
    advice = "raise --min-support, or leave out --all: the ranking finds its top without listing them all."
    if baskets.sizes.sum() > MOST_CELLS:
        raise LimitError(
            f"This log is too large for --all: its sessions hold over {MOST_CELLS:,} frequent operations "
            f"between them. Mine a part of it, {advice}"
        )
    if count_frequent(baskets, search.bounds.max_size, MOST_ITEMSETS, search.budget) > MOST_ITEMSETS:
        raise LimitError(
            f"--all lists at most {MOST_ITEMSETS:,} itemsets, and more than that, of up to "
            f"{search.bounds.max_size} operations, occur in at least {search.threshold:,} of the sessions. "
            f"Lower --max-size, {advice}"
        )


def _batches_by_root(sets: Ints) -> list[Ints]:
    sets = sets[np.argsort(sets[:, -1])]
    root_changes = np.flatnonzero(np.diff(sets[:, -1])) + 1
    return np.split(sets, np.union1d(root_changes, np.arange(BATCH, len(sets), BATCH)))


@contextmanager
def _interrupted_when_spent(budget: Budget) -> Iterator[None]:
    """Raise `OutOfBudgetError` inside Python code that has no way to be stopped."""
    budget.check()
    arguments = ctypes.c_ulong(threading.get_ident()), ctypes.py_object(OutOfBudgetError)
    ended = threading.Event()

    def interrupt() -> None:
        wait = budget.left
        while not ended.wait(wait):  # Again and again, since a destructor that is running swallows it.
            ctypes.pythonapi.PyThreadState_SetAsyncExc(*arguments)
            wait = SECONDS_TO_UNWIND

    timer = threading.Thread(target=interrupt, daemon=True)
    timer.start()
    try:
        yield
    finally:
        ended.set()
        timer.join()
