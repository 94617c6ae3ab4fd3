"""Searching one root in one call. Threads that pass the GIL to and fro spend their time waking up."""

from typing import NamedTuple

import numpy as np

from taskmine.mining.baskets import Partners, words_for
from taskmine.mining.cohesion.branch import Branch, fill_branch
from taskmine.mining.cohesion.live import Few
from taskmine.mining.cohesion.median import Batch, Tally, find_medians
from taskmine.mining.cohesion.shelves import HEADER, Spans
from taskmine.mining.cohesion.walk import BEGIN, Goal, Path, walk
from taskmine.mining.compiled import Flag, Indexes, Ints, Longs, Words, kernel, unshared
from taskmine.mining.index import Runs
from taskmine.mining.outliers import Scratch


class Room(NamedTuple):
    """One thread's working memory. Each root takes what it needs from the start of each array."""

    by_rank: Words
    near: Words
    held: Words
    live: Words
    spans: Indexes
    records: Indexes
    choices: Ints
    untried: Ints
    histogram: Ints
    few: Few

    @classmethod
    def for_roots(cls, roots: Longs, spans: Longs, sessions: Ints, size: int, slack: int) -> "Room":
        """`spans` and `sessions` count those of each root."""
        words = words_for(spans)
        return cls(
            unshared((((roots | 63) + 1) * words).max(), np.uint64),
            unshared(((roots + 1) * words).max(), np.uint64),
            unshared((size + 1) * words_for(sessions.max()), np.uint64),
            unshared((size + 1) * words.max(), np.uint64),
            unshared((spans.max(), HEADER), np.uint32),
            unshared(spans.max(), np.uint32),
            unshared((2 * size + 1) * roots.max(), np.int32),
            unshared((size, 2), np.int32),
            unshared(slack + 1, np.int32),
            Few.for_spans(spans.max()),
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
    """Walk on from that depth, and score a batch of candidates. Gives the number kept, and a depth."""
    count = 0
    for shelf in range(len(spans.counts)):
        count += spans.counts[shelf, root]
    size, words, (rows, session_words) = len(room.untried), words_for(count), partners.held.shape
    near = room.near[: (rows + 1) * words].reshape((rows + 1, words))
    held = room.held[: (size + 1) * session_words].reshape((size + 1, session_words))
    live = room.live[: (size + 1) * words].reshape((size + 1, words))
    choices = room.choices[: (2 * size + 1) * rows].reshape((2 * size + 1, rows))
    branch = Branch(partners.held, near[:rows], near[rows], room.spans)
    if depth == BEGIN:
        ranks = (root | 63) + 1
        by_rank = room.by_rank[: ranks * words].reshape((ranks, words))
        fill_branch(spans, root, partners.ranks, room.records[:count], by_rank, branch)
    path = Path(held[:size], live[:size], choices[:size], room.untried, choices[size:-1], choices[-1])
    found, depth = walk(branch, goal, path, depth, batch.partners, stop)
    tally = Tally(held[size], live[size], room.histogram, room.few)
    return find_medians(runs, partners, branch, goal, batch, found, tally, scratch, stop), depth
