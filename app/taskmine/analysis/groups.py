"""Groups of users with like mixes of tasks, and what sets each apart."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from taskmine.analysis import sessions
from taskmine.analysis.contrast import Codes, divide
from taskmine.analysis.usage import Usage

UNGROUPED = -1
FEWEST_USERS = 12
FEWEST_OCCURRENCES = 5  # Fewer say little about a user, unless most users have fewer.
USERS_KEPT = 40
USERS_SAMPLED = 500
TRAITS_LISTED = 4
TRAIT_FACTOR = 1.3


@dataclass(frozen=True, kw_only=True)
class Trait:
    task: int
    share: float  # Of a member's occurrences, on average.
    others: float  # The same among the other groups' members.


@dataclass(frozen=True, kw_only=True)
class Group:
    number: int  # From 1, largest first.
    users: int
    sessions: int
    more: tuple[Trait, ...]
    less: tuple[Trait, ...]


@dataclass(frozen=True, kw_only=True)
class Grouping:
    groups: tuple[Group, ...] = ()
    reason: str | None = None  # Why there are none.
    ungrouped: int = 0  # Users with too few occurrences to place.
    silhouette: float | None = None
    by_chance: float | None = None  # The silhouette of like logs that have no groups.


def group_users(usage: Usage, seed: int = 0) -> tuple[Grouping, NDArray[np.int8]]:
    """Also gives each session's group, counted from 0, or UNGROUPED."""
    nobody = np.full(len(usage.log), UNGROUPED, dtype=np.int8)
    if not sessions.has_users(usage.log):
        return Grouping(reason="The log names no users. Import it with a user column."), nobody
    known = sessions.users(usage.log).drop_nulls().n_unique()
    activity = np.bincount(usage.users, usage.per_session)[:known]
    enough = min(FEWEST_OCCURRENCES, np.median(activity[activity > 0])) if activity.any() else 1
    placed = np.flatnonzero(activity >= enough)
    if len(placed) < FEWEST_USERS or len(usage.tasks) < 2:
        needs = f"at least two tasks, and {FEWEST_USERS} users who perform them"
        return Grouping(reason=f"Finding groups needs {needs}."), nobody

    from taskmine.analysis.clustering import best_clustering  # scikit-learn takes a second to load.

    by_user = csr_array((np.ones(len(usage.log)), (usage.users, np.arange(len(usage.log)))))
    mixes = _shares(by_user[placed] @ usage.counts)
    random = np.random.default_rng(seed)
    # The more active users show the groups most clearly. The others join the nearest afterwards.
    clear = np.flatnonzero(activity[placed] >= np.quantile(activity[placed], _lightest_share(len(placed))))
    sample = np.sort(random.permutation(clear)[:USERS_SAMPLED])
    best = best_clustering(mixes[sample], _redealt(usage, by_user[placed[sample]], random), random)
    scored = Grouping(silhouette=best.silhouette, by_chance=best.by_chance)
    if not best.is_real:
        reason = "Users do not fall into distinct groups: a log with none would cluster about as well."
        return replace(scored, reason=reason), nobody

    labels = best.assign(mixes)
    labels = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]
    of_user = np.full(by_user.shape[0], UNGROUPED, dtype=np.int8)
    of_user[placed] = labels
    of_session = of_user[usage.users]
    groups = tuple(_describe(label, labels, mixes, of_session) for label in range(labels.max() + 1))
    return replace(scored, groups=groups, ungrouped=known - len(placed)), of_session


def _lightest_share(users: int) -> float:
    return min(0.5, max(0.0, 1 - USERS_KEPT / users))


def _shares(counts: csr_array) -> csr_array:
    """Each user's mix of tasks. Being a share, it does not say how active they are."""
    return csr_array(counts * divide(np.ones(1), counts.sum(axis=1))[:, None])


def _redealt(usage: Usage, by_user: csr_array, random: np.random.Generator) -> Iterator[csr_array]:
    """The users' mixes if their sessions had been dealt out at random, again and again."""
    by_size = random.permutation(np.flatnonzero(usage.per_session))
    by_size = by_size[np.argsort(usage.per_session[by_size], kind="stable")]
    place = np.zeros(len(usage.log), dtype=np.int64)
    place[by_size] = np.arange(len(by_size))
    # A session is swapped for one of about its size, so that each user stays as active as they were.
    own, reach = place[by_user.indices], max(10, len(by_size) // 20)
    counted = (usage.per_session[by_user.indices] > 0).astype(np.float64)
    while True:
        swapped = by_size[random.integers(np.maximum(own - reach, 0), np.minimum(own + reach, len(by_size)))]
        yield _shares(csr_array((counted, swapped, by_user.indptr), shape=by_user.shape) @ usage.counts)


def _describe(label: int, labels: Codes, mixes: csr_array, of_session: NDArray[np.int8]) -> Group:
    inside = labels == label
    share, others = (mixes[np.flatnonzero(members)].mean(axis=0) for members in (inside, ~inside))
    order = np.argsort(np.sqrt(others) - np.sqrt(share), kind="stable")

    def traits(tasks: Codes) -> tuple[Trait, ...]:
        return tuple(
            Trait(task=int(task), share=float(share[task]), others=float(others[task]))
            for task in tasks[:TRAITS_LISTED]
        )

    return Group(
        number=label + 1,
        users=int(inside.sum()),
        sessions=int((of_session == label).sum()),
        more=traits(order[(share > TRAIT_FACTOR * others)[order]]),
        less=traits(order[(others > TRAIT_FACTOR * share)[order]][::-1]),
    )
