"""Groups of tokens that may be tasks. A token is an occurrence, or an event outside any."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from taskmine.mining.compiled import Ints, Longs, Words, kernel, subroutine
from taskmine.mining.tasks.fitting import FEWEST_OCCURRENCES
from taskmine.mining.tasks.forms import MOST_STEPS, divergence, loose_code
from taskmine.mining.tasks.parsing import book_of, parse_in_threads
from taskmine.mining.tasks.stream import END, Floats, Records, counts_in

LARGEST_SET = 10  # Larger ones come from neighbourhoods, or from joining smaller ones in a later round.
LONGEST_STRETCH = 48
RADII = np.array([4, 8, 16, 32, 64])
NEIGHBOURHOODS = 32  # Looked at per token.
USUAL_NEIGHBOUR = 0.4
SMALLEST_CIRCLE = 4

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


def circles(tokens: Tokens) -> Iterator[Candidate]:
    """Sets of tokens that are usually near each other. These reach long tasks that never recur exactly."""
    kinds = len(tokens.counts)
    members, sizes = np.zeros(kinds + 1 + 4 * MOST_STEPS, np.int32), np.zeros(kinds, np.int32)
    room = _Neighbours(
        np.zeros((kinds, len(RADII)), np.int32),
        np.full(kinds, -1),
        np.empty(kinds, np.int32),
        np.zeros(len(RADII)),
    )
    anchors = np.argsort(tokens.counts, kind="stable")
    _find_circles(tokens, anchors, room, np.zeros(kinds, np.int32), members, sizes)
    sets = np.split(members, np.cumsum(sizes[sizes > 0]))[:-1]
    if not sets:
        return
    codes = [loose_code(kin, tokens.bits[kin], tokens.bits[kin].max(), slack=0.15) for kin in sets]
    found = parse_in_threads(tokens.stream, book_of(codes, kinds))
    for index in range(len(sets)):
        own = np.flatnonzero(found.form == index)
        yield Candidate(math.inf, found.start[own], found.stop[own])


class _Neighbours(NamedTuple):
    near: Ints  # Per token and radius, the neighbourhoods where it is within that radius.
    seen_at: Longs
    met: Ints
    widths: Floats  # Likewise per radius, the tokens looked at.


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


@kernel
def _find_circles(
    tokens: Tokens, anchors: Longs, room: _Neighbours, circled: Ints, members: Ints, sizes: Ints
) -> None:
    """List each anchor with its usual neighbours, unless it is in an earlier anchor's circle."""
    listed = 0
    for index, anchor in enumerate(anchors):
        if (
            tokens.counts[anchor] <= FEWEST_OCCURRENCES
            or circled[anchor]
            or listed + MOST_STEPS > len(members)
        ):
            continue
        looks, kinds = _look_around(tokens, anchor, room)
        best, most_evidence = 0, 0.0
        for ring in range(len(RADII)):
            evidence = 0.0
            for token in room.met[:kinds]:
                evidence += _evidence(tokens, room, token, ring, looks)
            if evidence > most_evidence:
                best, most_evidence = ring, evidence
        members[listed], size = anchor, 1
        for token in room.met[:kinds]:
            if size < MOST_STEPS and _evidence(tokens, room, token, best, looks) > 0:
                members[listed + size] = token
                size += 1
            for ring in range(len(RADII)):
                room.near[token, ring] = 0
        if size >= SMALLEST_CIRCLE:
            for token in members[listed : listed + size]:
                circled[token] = 1
            sizes[index] = size
            listed += size


@subroutine
def _look_around(tokens: Tokens, anchor: int, room: _Neighbours) -> tuple[int, int]:
    """Count what is near some of the anchor's positions. Gives the number of those, and of tokens met."""
    stride = math.ceil(tokens.counts[anchor] / NEIGHBOURHOODS)
    position, looks, kinds = tokens.latest[anchor], 0, 0
    for ring in range(len(RADII)):
        room.widths[ring] = 0
    while position >= 0:
        looks += 1
        left = right = position
        room.seen_at[anchor] = position
        for ring in range(len(RADII)):
            while left > max(position - RADII[ring], 0) and tokens.stream[left - 1] != END:
                left -= 1
                kinds = _meet(room, tokens.stream[left], position, ring, kinds)
            while right < position + RADII[ring] and tokens.stream[right + 1] != END:
                right += 1
                kinds = _meet(room, tokens.stream[right], position, ring, kinds)
            room.widths[ring] += right - left
        for _ in range(stride):
            position = tokens.previous[position] if position >= 0 else position
    return looks, kinds


@subroutine
def _meet(room: _Neighbours, token: int, position: int, ring: int, kinds: int) -> int:
    if room.seen_at[token] != position:
        room.seen_at[token] = position
        if room.near[token, len(RADII) - 1] == 0:
            room.met[kinds] = token
            kinds += 1
        for wider in range(ring, len(RADII)):
            room.near[token, wider] += 1
    return kinds


@subroutine
def _evidence(tokens: Tokens, room: _Neighbours, token: int, ring: int, looks: int) -> float:
    """The bits by which a token's nearness beats chance and the cost of picking it out, or 0."""
    seen = room.near[token, ring] / looks
    if seen < USUAL_NEIGHBOUR or room.near[token, ring] < FEWEST_OCCURRENCES:
        return 0.0
    chance = 1 - (1 - 2 ** -tokens.bits[token]) ** (room.widths[ring] / looks)
    if seen <= chance:
        return 0.0
    return max(looks * divergence(seen, chance) - math.log2(len(tokens.counts)) - 2, 0.0)
