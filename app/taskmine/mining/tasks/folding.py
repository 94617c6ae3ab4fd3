"""Folding the forms of one task into one entry."""

import math
from collections import Counter, defaultdict
from collections.abc import Set
from dataclasses import dataclass, field

import numpy as np

from taskmine.mining.tasks.ledger import Ledger
from taskmine.mining.tasks.stream import END

ALIKE = 1 / 2  # Jaccard similarities.
NEARLY_SAME = 2 / 3
LEAST_DEVIATIONS = 3.0


@dataclass(eq=False)
class _Entry:
    forms: list[int]
    count: int
    present: Counter[int]
    neighbours: Counter[int]  # The forms of the occurrences right before and after its own.
    core: set[int] = field(init=False)

    def __post_init__(self) -> None:
        self.core = {operation for operation, count in self.present.items() if 2 * count >= self.count}

    @property
    def changes(self) -> int:
        """How often a neighbouring occurrence is another entry's."""
        return self.neighbours.total() - sum(self.neighbours[form] for form in self.forms)

    def __add__(self, other: "_Entry") -> "_Entry":
        forms, count = self.forms + other.forms, self.count + other.count
        return _Entry(forms, count, self.present + other.present, self.neighbours + other.neighbours)


def fold(ledger: Ledger, forms: list[int]) -> list[list[int]]:
    """Group the given indexes of forms into entries."""
    neighbours = _neighbours(ledger)
    entries = []
    for index in sorted(forms, key=lambda index: -ledger.worth(ledger.forms[index])):
        form = ledger.forms[index]
        present = Counter(dict(zip(form.operations.tolist(), form.present.tolist(), strict=True)))
        entries.append(_Entry([index], form.count, present, neighbours[index]))
    # Folding can change an entry's operations, and so make it like another.
    while len(folded := _fold_once(entries)) < len(entries):
        entries = folded
    return [entry.forms for entry in entries]


def _fold_once(entries: list[_Entry]) -> list[_Entry]:
    everyone = sum(entry.changes for entry in entries)
    folded: list[_Entry] = []
    holders: defaultdict[int, set[int]] = defaultdict(set)
    for entry in entries:
        places = sorted(set().union(*(holders[operation] for operation in entry.core)))
        places.sort(key=lambda place: -likeness(entry.core, folded[place].core))
        place = next((place for place in places if _is_variant(entry, folded[place], everyone)), len(folded))
        if place < len(folded):
            folded[place] += entry
        else:
            folded.append(entry)
        for operation in folded[place].core:
            holders[operation].add(place)
    return folded


def likeness(first: Set[object], second: Set[object]) -> float:
    return len(first & second) / len(first | second)


def are_one_task(
    core: Set[object], steps: Set[object], other_core: Set[object], other_steps: Set[object]
) -> bool:
    """Whether two entries are nearly the same, or alike with one's usual steps all among the other's."""
    similarity, nest = likeness(core, other_core), core <= other_steps or other_core <= steps
    return len(core & other_core) >= 2 and (similarity > NEARLY_SAME or (similarity >= ALIKE and nest))


def _is_variant(entry: _Entry, lead: _Entry, everyone: int) -> bool:
    """Two tasks may share half their operations. Forms of one also nest, or keep each other company."""
    if likeness(entry.core, lead.core) < ALIKE or len((entry + lead).core) < 2:
        return False
    if are_one_task(entry.core, entry.present.keys(), lead.core, lead.present.keys()):
        return True
    together = sum(entry.neighbours[form] for form in lead.forms)
    chance = entry.changes * lead.changes / max(everyone - max(entry.changes, lead.changes), 1)
    return together - chance > LEAST_DEVIATIONS * math.sqrt(chance + 1)


def _neighbours(ledger: Ledger) -> list[Counter[int]]:
    owners, starts, _ = ledger.occurrences()
    same_session = np.diff(np.searchsorted(np.flatnonzero(ledger.stream == END), starts)) == 0
    pairs, counts = np.unique((owners[:-1] << 32 | owners[1:])[same_session], return_counts=True)
    neighbours: list[Counter[int]] = [Counter() for _ in ledger.forms]
    for pair, count in zip(pairs.tolist(), counts.tolist(), strict=True):
        first, second = divmod(pair, 1 << 32)
        neighbours[first][second] += count
        neighbours[second][first] += count
    return neighbours
