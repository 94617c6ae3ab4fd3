"""Groups of tokens that may be tasks. A token is an occurrence, or an event outside any."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from taskmine.mining.compiled import Ints, Words, kernel
from taskmine.mining.tasks.forms import FEWEST_OCCURRENCES
from taskmine.mining.tasks.stream import END, Floats, Records, counts_in

LARGEST_SET = 10  # Larger ones come from neighbourhoods, or from joining smaller ones in a later round.
LONGEST_STRETCH = 48

STRETCH = np.dtype(
    [
        ("start", np.int32),
        ("stop", np.int32),
        ("group", np.int32),
        ("bits", np.float32),  # Of its distinct tokens.
        ("members", np.uint64),  # A hash that ignores their order,
        ("order", np.uint64),  # and one that does not.
    ]
)
# The stretches that hold one set of tokens.
GROUP = np.dtype(
    [
        ("members", np.uint64),
        ("order", np.uint64),  # Of the latest stretch, as is `stop`.
        ("stop", np.int32),
        ("count", np.int32),
        ("same_order", np.int32),
        ("bits", np.float32),
    ]
)


class Candidate(NamedTuple):
    promise: float  # A hopeful guess at the bits that it would save.
    starts: Ints
    stops: Ints


class Tokens(NamedTuple):
    stream: Ints
    previous: Ints  # The position of the same token before, or -1.
    latest: Ints  # Per kind of token, as are the rest.
    counts: Floats
    bits: Floats
    hashes: Words


def tokens_of(stream: Ints, kinds: int) -> Tokens:
    previous, latest = np.empty_like(stream), np.full(kinds + 1, -1, np.int32)
    _link(stream, previous, latest)
    counts = counts_in(stream, kinds)
    bits = np.log2((counts.sum() + 1) / np.maximum(counts, 1))
    return Tokens(stream, previous, latest, counts, bits, np.random.PCG64(0).random_raw(kinds))


def recurring_sets(tokens: Tokens, most: int) -> Iterator[Candidate]:
    """The most promising sets of each size that fill stretches, with no outlier, again and again."""
    starts = np.flatnonzero(np.append(tokens.counts, 0)[tokens.stream] >= FEWEST_OCCURRENCES)
    stretches = np.zeros(len(starts), STRETCH)
    stretches["start"] = stretches["stop"] = starts
    groups = np.empty(len(starts), GROUP)
    for size in range(1, LARGEST_SET + 1):
        table = np.full(2 << len(stretches).bit_length(), -1, np.int32)
        alive, kinds = _extend(tokens, stretches, groups, table, size)
        stretches = stretches[:alive]
        if size > 1:
            yield from _most_promising(stretches, groups[:kinds], size, tokens.counts.sum(), most)


def _most_promising(
    stretches: Records, groups: Records, size: int, total: float, most: int
) -> Iterator[Candidate]:
    recurring = np.flatnonzero(groups["count"] >= FEWEST_OCCURRENCES)
    count, bits = groups["count"][recurring], groups["bits"][recurring]
    disorder = 1 - groups["same_order"][recurring] / (count - 1)
    promise = count * (bits - np.log2(total / count) - disorder * math.log2(math.factorial(size))) - bits
    best = np.argsort(-promise, kind="stable")[:most]
    best = best[promise[best] > 0]
    place_of = np.full(len(groups), len(best), np.min_scalar_type(most))
    place_of[recurring[best]] = np.arange(len(best))
    places = place_of[stretches["group"]]
    chosen = np.flatnonzero(places < len(best))
    chosen = chosen[np.argsort(places[chosen], kind="stable")]
    starts, stops = stretches["start"][chosen], stretches["stop"][chosen]
    bounds = np.searchsorted(places[chosen], np.arange(len(best) + 1)).tolist()
    for value, first, last in zip(promise[best].tolist(), bounds, bounds[1:], strict=False):
        yield Candidate(value, starts[first:last], stops[first:last])


@kernel
def _link(stream: Ints, previous: Ints, latest: Ints) -> None:
    for position in range(len(stream)):
        previous[position], latest[stream[position]] = latest[stream[position]], position


@kernel
def _extend(tokens: Tokens, stretches: Records, groups: Records, table: Ints, size: int) -> tuple[int, int]:
    """Extend each stretch to its next new token, and group them by set. Gives how many there are of both."""
    alive = 0
    for index in range(len(stretches)):
        stretch = stretches[index]
        # A set that does not recur is unlikely to be part of one that does.
        if size > 2 and groups[stretch["group"]]["count"] < 2:
            continue
        start, stop = stretch["start"], stretch["stop"]
        while (
            tokens.stream[stop] != END and tokens.previous[stop] >= start and stop - start < LONGEST_STRETCH
        ):
            stop += 1
        token = tokens.stream[stop]
        if token != END and stop - start < LONGEST_STRETCH and tokens.counts[token] >= FEWEST_OCCURRENCES:
            stretch["stop"] = stop + 1
            stretch["bits"] += tokens.bits[token]
            stretch["members"] += tokens.hashes[token]
            stretch["order"] = stretch["order"] * np.uint64(31) + tokens.hashes[token]
            stretches[alive] = stretch
            alive += 1

    kinds = 0
    for index in range(alive if size > 1 else 0):
        stretch = stretches[index]
        slot = np.int64(stretch["members"] >> np.uint64(8)) & (len(table) - 1)
        while table[slot] >= 0 and groups[table[slot]]["members"] != stretch["members"]:
            slot = (slot + 1) & (len(table) - 1)
        if table[slot] < 0:
            table[slot], group = kinds, groups[kinds]
            group["members"], group["bits"], group["order"] = stretch["members"], stretch["bits"], 0
            group["stop"] = group["count"] = group["same_order"] = 0
            kinds += 1
        stretch["group"], group = table[slot], groups[table[slot]]
        if stretch["start"] >= group["stop"]:
            group["count"] += 1
            group["same_order"] += group["order"] == stretch["order"]
            group["stop"], group["order"] = stretch["stop"], stretch["order"]
    return alive, kinds
