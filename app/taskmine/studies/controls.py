"""A random draw from the frequent itemsets, without listing them: there may be millions."""

from collections import defaultdict
from collections.abc import Collection, Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from taskmine.log import Log
from taskmine.mining.index import LogIndex, index_of

FEWEST_WALKS = 200
WALKS_PER_DRAW = 10
TRIES_PER_WALK = 20  # In a sparse log, most walks end before they are long enough.
# Walks need only a sample of a big log, in which the threshold is this many sessions.
SAMPLED_THRESHOLD = 1_000

Codes = tuple[int, ...]


def draw_controls(
    log: Log, count: int, *, min_support: int, sizes: range, taken: Collection[tuple[str, ...]], seed: int
) -> list[tuple[str, ...]]:
    """Up to `count` frequent itemsets that are not `taken`, each about as likely as any other."""
    if count == 0:
        return []
    random, index = np.random.default_rng(seed), index_of(log)
    lattice = _Lattice(index, min_support, random)
    weights: defaultdict[tuple[str, ...], float] = defaultdict(float)
    walks_left = max(FEWEST_WALKS, WALKS_PER_DRAW * count)
    for _ in range(walks_left * TRIES_PER_WALK):
        # A walk puts forward one of its sets, with the weight of them all: its others are near copies.
        nominee, total = None, 0.0
        for members, weight in lattice.walk(sizes[-1]):
            names = tuple(log.operations[code] for code in members)
            if len(names) in sizes and names not in taken:
                total += weight
                nominee = names if random.random() * total < weight else nominee
        if nominee:
            weights[nominee] += total
            walks_left -= 1
        if not walks_left:
            break

    found, drawn = list(weights), []
    # Sorting exponential variates over weights is a weighted draw without replacement.
    for place in np.argsort(random.standard_exponential(len(found)) / list(weights.values())):
        codes = np.array([log.code_of[name] for name in found[place]], np.int32)
        if len(index.sessions_holding(codes)) >= min_support:  # On the whole log, this time.
            drawn.append(found[place])
        if len(drawn) == count:
            break
    return drawn


class _Lattice:
    """The frequent itemsets, explored one step at a time."""

    def __init__(self, index: LogIndex, min_support: int, random: np.random.Generator) -> None:
        self.random = random
        self.frequent = np.flatnonzero(index.supports >= min_support)
        self.threshold = min(min_support, SAMPLED_THRESHOLD)
        sessions = len(index.offsets) - 1
        sample = random.choice(sessions, sessions * self.threshold // min_support, replace=False)
        entries = (np.ones(len(index.holders), np.int8), index.holders, index.holder_offsets)
        holds = csc_array(entries, shape=(sessions, len(index.supports)))
        self.by_operation = holds[:, self.frequent][np.sort(sample)]
        self.by_session = self.by_operation.tocsr()
        self.extensions: dict[Codes, NDArray[np.intp]] = {(): np.arange(len(self.frequent))}

    def walk(self, longest: int) -> Iterator[tuple[Codes, float]]:
        """Add random operations while the set stays frequent.

        Each set on the way comes with the inverse of its chance of being met (Knuth's estimator), which
        undoes the walk's liking for sets with few rivals.
        """
        members: Codes = ()
        sessions, weight = None, 1.0
        while len(members) < longest and len(choices := self.extensions[members]):
            added = int(choices[self.random.integers(len(choices))])
            members = tuple(sorted((*members, added)))
            weight *= len(choices) / len(members)  # A set of n is reached by n! paths.
            yield tuple(self.frequent[list(members)].tolist()), weight
            first, last = self.by_operation.indptr[added : added + 2]
            holders = self.by_operation.indices[first:last]
            sessions = holders if sessions is None else np.intersect1d(sessions, holders, assume_unique=True)
            if members not in self.extensions and len(members) < longest:
                supports = np.bincount(self.by_session[sessions].indices, minlength=len(self.frequent))
                supports[list(members)] = 0
                self.extensions[members] = np.flatnonzero(supports >= self.threshold)
