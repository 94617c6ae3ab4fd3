"""Which patterns a study asks about, and where each stands in every ranking."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from taskmine.log import Log
from taskmine.mining import evidence
from taskmine.mining.result import Result

# One method draws every pattern's evidence, so that the display gives no method away.
EVIDENCE_METHOD = "cohesion"
SAMPLE_SESSIONS = 100

Operations = tuple[str, ...]


@dataclass(frozen=True)
class Standing:
    """A pattern's place in one ranking."""

    rank: int | None  # None if it is beyond the stored list.
    score: float | None  # None in a task list that does not hold it.
    position: int  # From 1, among the study's patterns, with ties in list order.
    top: bool  # Among the first k.


@dataclass(frozen=True)
class Candidate:
    operations: Operations
    support: int
    standings: dict[str, Standing]  # By method.
    sample: list[int]  # Supporting sessions, in random order.


def candidates(
    log: Log, rankings: Sequence[Result], k: int, controls: Sequence[Operations], seed: int
) -> list[Candidate]:
    """The tops and the controls, once each and sorted by name: an order that tells nothing of any rank."""
    chosen = {*controls, *(pattern.operations for ranking in rankings for pattern in ranking.patterns[:k])}
    random = np.random.default_rng(seed)
    supports, samples = {}, {}
    for names in sorted(chosen):
        sessions = evidence.supporting(log, names, EVIDENCE_METHOD).sessions
        if not len(sessions):
            continue  # A task whose usual steps no one session holds has nothing to show a rater.
        supports[names] = len(sessions)
        samples[names] = random.choice(sessions, min(len(sessions), SAMPLE_SESSIONS), replace=False).tolist()
    standings = {ranking.method: _standings(log, ranking, k, supports) for ranking in rankings}
    return [
        Candidate(
            operations=names,
            support=supports[names],
            standings={method: of_pattern[names] for method, of_pattern in standings.items()},
            sample=samples[names],
        )
        for names in supports
    ]


def _standings(
    log: Log, ranking: Result, k: int, supports: dict[Operations, int]
) -> dict[Operations, Standing]:
    """The listed patterns in list order, then the others as the list would have gone on."""
    standings: dict[Operations, Standing] = {}
    for place, pattern in enumerate(ranking.patterns):
        if pattern.operations in supports:
            standings[pattern.operations] = Standing(
                pattern.rank, pattern.score, len(standings) + 1, place < k
            )
    scores = {names: _score(log, names, ranking.method) for names in supports if names not in standings}
    for names in sorted(scores, key=lambda names: (-(scores[names] or 0), -supports[names], names)):
        standings[names] = Standing(None, scores[names], len(standings) + 1, False)
    return standings


def _score(log: Log, operations: Operations, method: str) -> float | None:
    if method == "tasks":
        return None  # A task's worth depends on what the tasks above it left unexplained.
    counts = evidence.supporting(log, operations, method).outliers
    return evidence.score(method, len(operations), np.bincount(counts))
