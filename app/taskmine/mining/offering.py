"""How the methods other than cohesion put patterns on a search's board."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from taskmine.errors import LimitError
from taskmine.mining.compiled import Ints
from taskmine.mining.methods import METHODS
from taskmine.mining.search import Search
from taskmine.mining.stretches import Stretches

FIRST_PORTION = 64  # Of sessions. Each later one doubles the number read.
MOST_WITH_ALL = 1_000_000


def offer(search: Search, members: ArrayLike, scores: ArrayLike, supports: ArrayLike) -> None:
    search.board.add(members, scores, supports)
    if search.options.all and len(search.board) > MOST_WITH_ALL:
        raise LimitError(
            f"--all lists at most {MOST_WITH_ALL:,} patterns, and this log has more. "
            "Raise --min-support, lower --max-size, or leave out --all to get the top of the ranking."
        )


def offer_measured(search: Search, members: Ints, is_hopeless: Callable[[Ints], bool]) -> None:
    """Score a pattern on whole sessions, as its evidence does, until it is done or proves hopeless."""
    search.budget.check()
    evidence = Stretches(METHODS[search.options.method], search.options.min_ratio)
    sessions, counts = search.index.sessions_holding(members), np.empty(0, np.int32)
    start, stop = 0, FIRST_PORTION
    while start < len(sessions):
        counts = np.append(counts, evidence.among(search.index, members, sessions[start:stop]).outliers)
        if is_hopeless(counts):
            return
        start, stop = stop, 2 * stop
    if len(counts) >= search.threshold:
        offer(search, [members], [evidence.score(len(members), np.bincount(counts))], [len(counts)])
