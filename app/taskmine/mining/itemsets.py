"""Frequent itemsets, by support. They are the subsequences of sessions cut down to their sorted operations."""

import numpy as np

from taskmine.log import Log, offsets_of
from taskmine.mining import by_support, growth
from taskmine.mining.compiled import Ints
from taskmine.mining.growth import Step, Stream
from taskmine.mining.options import MiningOptions
from taskmine.mining.result import Result
from taskmine.mining.search import Search, ranked
from taskmine.mining.spans import ABSENT
from taskmine.progress import Progress


def mine(log: Log, options: MiningOptions, progress: Progress) -> Result:
    return ranked(log, options, progress, _fill)


def _fill(search: Search) -> None:
    frequent = np.flatnonzero(search.index.supports >= search.threshold)
    by_support.fill(search, _as_sets(search, frequent))


def commoner_partners(search: Search) -> dict[int, Ints]:
    """Per frequent operation, rarest first, the commoner ones that make a frequent pair with it."""
    supports = search.index.supports
    frequent = np.argsort(supports, kind="stable")[(supports < search.threshold).sum() :]
    stream = _as_sets(search, frequent)
    singles, partners = growth.single_operations(stream), {}
    for operation in frequent.tolist():
        search.budget.check()
        pairs = growth.grow(
            stream, singles.take(slice(operation, operation + 1)), Step(search.threshold, ABSENT)
        )
        partners[operation] = pairs.members[:, 1].copy()
    return partners


def _as_sets(search: Search, operations: np.ndarray) -> Stream:
    """Each session as those of the operations that it holds, once each and in the order given."""
    index = search.index
    holders = np.concatenate([index.holders[:0], *map(index.sessions_of, operations.tolist())])
    events = np.repeat(operations.astype(np.int32), index.supports[operations])[
        np.argsort(holders, kind="stable")
    ]
    offsets = offsets_of(np.bincount(holders, minlength=len(index.offsets) - 1))
    return Stream.of(events, offsets, len(index.supports))
