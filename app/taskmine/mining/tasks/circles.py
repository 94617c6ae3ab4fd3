"""Candidates from neighbourhoods: a token, and those that are usually near it."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from taskmine.mining.compiled import Ints, Longs, kernel, subroutine
from taskmine.mining.tasks.book import book_of
from taskmine.mining.tasks.candidates import Candidate, Tokens
from taskmine.mining.tasks.forms import FEWEST_OCCURRENCES, MOST_STEPS, divergence, loose_code
from taskmine.mining.tasks.parsing import parse_in_threads
from taskmine.mining.tasks.stream import END, Floats

RADII = np.array([4, 8, 16, 32, 64])
NEIGHBOURHOODS = 32  # Looked at per token.
USUAL_NEIGHBOUR = 0.4  # The share of them that must hold another token.
SMALLEST_CIRCLE = 4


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
