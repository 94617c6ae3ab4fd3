"""Searching one root in one call. Threads that pass the GIL to and fro spend their time waking up."""

from typing import NamedTuple

import numpy as np

from taskmine.mining.baskets import Partners, words_for
from taskmine.mining.cohesion.branch import Branch, fill_branch
from taskmine.mining.cohesion.median import Batch, Tally, find_medians
from taskmine.mining.cohesion.shelves import Spans
from taskmine.mining.cohesion.walk import BEGIN, Goal, Path, walk
from taskmine.mining.compiled import Flag, Indexes, Ints, Longs, Words, kernel
from taskmine.mining.index import Runs
from taskmine.mining.outliers import Scratch


class Room(NamedTuple):
    """One thread's working memory. Each root takes what it needs from the start of each array."""

    by_rank: Words
    near: Words
    held: Words
    live: Words
    extents: Indexes
    records: Indexes
    choices: Ints
    untried: Ints
    histogram: Ints

    @classmethod
    def for_roots(cls, roots: Longs, spans: Longs, sessions: Ints, size: int, slack: int) -> "Room":
        """`spans` and `sessions` count those of each root."""
        words = words_for(spans)
        return cls(
            np.empty((64 * words_for(roots + 1) * words).max(), np.uint64),
            np.empty(((roots + 1) * words).max(), np.uint64),
            np.empty((size + 1) * words_for(sessions.max()), np.uint64),
            np.empty((size + 1) * words.max(), np.uint64),
            np.empty((spans.max(), 2), np.uint32),
            np.empty(spans.max(), np.uint32),
            np.empty((size + 1) * roots.max(), np.int32),
            np.empty((size, 2), np.int32),
            np.empty(slack + 1, np.int32),
        )


@kernel
def search_root(
    runs: Runs,
    spans: Spans,
    root: int,
    partners: Partners,
    goal: Goal,
    depth: int,
    batch: Batch,
    room: Room,
    scratch: Scratch,
    stop: Flag,
) -> tuple[int, int]:
    """Walk on from that depth, and score a batch of candidates. Gives what `walk` does."""
    count = 0
    for shelf in range(len(spans.counts)):
        count += spans.counts[shelf, root]
    size, words, (rows, session_words) = len(room.untried), (count + 63) // 64, partners.held.shape
    near = room.near[: (rows + 1) * words].reshape((rows + 1, words))
    held = room.held[: (size + 1) * session_words].reshape((size + 1, session_words))
    live = room.live[: (size + 1) * words].reshape((size + 1, words))
    choices = room.choices[: (size + 1) * rows].reshape((size + 1, rows))
    branch = Branch(partners.held, near[:rows], near[rows], room.extents)
    if depth == BEGIN:
        ranks = (root | 63) + 1
        by_rank = room.by_rank[: ranks * words].reshape((ranks, words))
        fill_branch(spans, root, partners.ranks, room.records[:count], by_rank, branch)
    path = Path(held[:size], live[:size], choices[:size], room.untried, choices[size])
    found, depth = walk(branch, goal, path, depth, batch.partners, stop)
    tally = Tally(held[size], live[size], room.histogram[: goal.slack + 1])
    find_medians(runs, partners, branch, goal, batch, found, tally, scratch, stop)
    return found, depth
