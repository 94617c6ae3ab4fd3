"""How often forms occur by chance: in a shuffled stream, and in one that keeps only step-to-step habits."""

from typing import NamedTuple

import numpy as np

from taskmine.log import offsets_of
from taskmine.mining.compiled import Ints, Longs, kernel
from taskmine.mining.tasks.book import Book
from taskmine.mining.tasks.parsing import Parse, parse_in_threads
from taskmine.mining.tasks.stream import END, Floats, Mask, counts_in

LEAST_LIFT = 1.5
LEAST_DEVIATIONS = 2.0
ORDER_TRIALS = 99


class Chance(NamedTuple):
    """Per form, its occurrences, and how many as good there would be by chance and by habit alone."""

    seen: Floats
    shuffled: Floats
    habitual: Floats

    @property
    def is_beaten(self) -> Mask:
        # Only the better half of the occurrences was compared.
        deviations = (self.seen - self.shuffled) / np.sqrt(2 * self.shuffled + 1)
        beaten: Mask = (self.seen >= LEAST_LIFT * self.shuffled) & (deviations >= LEAST_DEVIATIONS - 0.5)
        return beaten

    def lift(self, forms: list[int]) -> float:
        """One more by chance than was seen keeps it finite, and errs on the low side."""
        return float(self.seen[forms].sum() / (self.shuffled[forms].sum() + 1))

    def is_habit(self, forms: list[int]) -> bool:
        """Few occurrences vary a lot, so a small excess over habit shows nothing."""
        seen, habitual = self.seen[forms].sum(), self.habitual[forms].sum()
        return bool(seen < max(LEAST_LIFT * habitual, habitual + 3 * np.sqrt(2 * habitual)))


def chance_of(stream: Ints, book: Book, *, habits: bool = True) -> Chance:
    forms, found = len(book.forms), parse_in_threads(stream, book)
    seen = counts_in(found.form, forms)
    if not len(found.form):
        return Chance(seen, seen, seen)
    middles = np.minimum(
        offsets_of(seen.astype(np.int64))[:-1] + seen.astype(np.int64) // 2, len(found.form) - 1
    )
    medians = found.saved[np.lexsort((found.saved, found.form))[middles]] - 1e-6

    def count_good(parsed: Parse) -> Floats:
        return counts_in(parsed.form[parsed.saved >= medians[parsed.form]], forms)

    def expected_in(surrogate: Ints) -> Floats:
        surrogate = surrogate[np.append(True, surrogate[1:] != surrogate[:-1])]
        scale = seen / np.maximum(count_good(found), 1) * len(stream) / len(surrogate)
        expected: Floats = count_good(parse_in_threads(surrogate, book)) * scale
        return expected

    shuffled = expected_in(_shuffled(stream, found))
    return Chance(seen, shuffled, expected_in(_by_habit(stream)) if habits else shuffled)


def shows_order(stream: Ints) -> bool:
    """Whether the same operations are neighbours more often than in every one of many shuffles."""
    inside, random = stream != END, np.random.default_rng(0)

    def coincidences(events: Ints) -> int:
        low, high = np.minimum(events[1:], events[:-1]), np.maximum(events[1:], events[:-1])
        pairs = (low.astype(np.int64) << 32 | high)[(low != END) & (low != high)]
        counts = np.unique(pairs, return_counts=True)[1]
        return int(counts @ (counts - 1) * len(events) ** 2 // max(len(pairs), 1) ** 2)

    seen, trial = coincidences(stream), stream.copy()
    for _ in range(ORDER_TRIALS):
        trial[inside] = random.permutation(trial[inside])
        if coincidences(trial) >= seen:
            return False
    return True


def _shuffled(stream: Ints, found: Parse) -> Ints:
    """Each session shuffled, so that a session's subject alone makes no task.

    That would leave intact a task that usually fills its session, so those are drawn from the whole stream.
    """
    random, shuffled = np.random.default_rng(0), stream.copy()
    _shuffle_sessions(shuffled, random.random(len(stream)))
    ends = np.flatnonzero(stream == END)
    lengths = np.diff(ends, prepend=-1)
    # Each pair of a session and a form that occurs in it.
    pairs, kind = np.unique(np.searchsorted(ends, found.start) << 32 | found.form, return_inverse=True)
    sessions, forms = np.divmod(pairs, 1 << 32)
    fills = 2 * np.bincount(kind, found.stop - found.start) >= lengths[sessions] - 1
    usually_fills = 2 * np.bincount(forms, fills) >= np.bincount(forms)
    filled = np.zeros(len(ends), np.bool_)
    filled[sessions[fills & usually_fills[forms]]] = True
    redrawn = np.repeat(filled, lengths) & (stream != END)
    shuffled[redrawn] = random.choice(stream[stream != END], np.count_nonzero(redrawn))
    return shuffled


def _by_habit(stream: Ints) -> Ints:
    """A walk of the stream's first-order Markov chain, in which a session's end is one more operation."""
    states = stream - END
    by_state = np.argsort(states.astype(np.min_scalar_type(states.max())), kind="stable")
    walk = np.empty_like(stream)
    draws = np.random.default_rng(0).random(len(stream))
    _walk(np.roll(stream, -1)[by_state], offsets_of(np.bincount(states)), draws, walk)
    walk[-1] = END
    return walk


@kernel
def _shuffle_sessions(stream: Ints, draws: Floats) -> None:
    start = 0
    for position in range(len(stream)):
        if stream[position] == END:
            start = position + 1
        else:
            other = start + int(draws[position] * (position - start + 1))
            stream[position], stream[other] = stream[other], stream[position]


@kernel
def _walk(successors: Ints, offsets: Longs, draws: Floats, walk: Ints) -> None:
    state = 0
    for position in range(len(walk)):
        choice = int(draws[position] * (offsets[state + 1] - offsets[state]))
        walk[position] = successors[offsets[state] + choice]
        state = walk[position] - END
