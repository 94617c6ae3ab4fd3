"""Frequent itemsets, by support. They are the subsequences of each session's sorted operations."""

import numpy as np

from taskmine.log import Log, offsets_of
from taskmine.mining.by_support import BySupport
from taskmine.mining.compiled import Ints
from taskmine.mining.growth import Stream
from taskmine.mining.index import LogIndex, transpose
from taskmine.mining.options import MiningOptions
from taskmine.mining.result import Result
from taskmine.mining.search import Search, ranked
from taskmine.progress import Progress


def mine(log: Log, options: MiningOptions, progress: Progress) -> Result:
    return ranked(log, options, progress, _fill)


def _fill(search: Search) -> None:
    frequent = np.sort(rarest_first(search.index, search.threshold))
    BySupport(as_sets(search.index, frequent)).fill(search)


def rarest_first(index: LogIndex, threshold: int) -> Ints:
    """The frequent operations."""
    return np.argsort(index.supports, kind="stable")[(index.supports < threshold).sum() :].astype(np.int32)


def as_sets(index: LogIndex, operations: Ints) -> Stream:
    """Each session as those of the operations that it holds, once each and in the order given."""
    holders = np.concatenate([index.holders[:0], *map(index.sessions_of, operations.tolist())])
    offsets, places = (
        offsets_of(np.bincount(holders, minlength=len(index.offsets) - 1)),
        np.empty_like(holders),
    )
    transpose(holders, offsets_of(index.supports[operations]).astype(np.int32), offsets.copy(), places)
    return Stream.of(operations[places], offsets, len(index.supports))
