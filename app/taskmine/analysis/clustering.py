"""k-means always finds clusters. Choose their number, and tell whether they are really there."""

import warnings
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import silhouette_score
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

from taskmine.analysis.contrast import Codes, Floats

MAX_GROUPS = 8
USERS_PER_GROUP = 5
TRIALS = 8  # Of each kind of data without groups.
LEAST_LEAD = 0.15  # Groups must get this share of the way from those trials to a perfect silhouette.


class Clustering(NamedTuple):
    basis: Floats  # Tasks × directions.
    centres: Floats
    silhouette: float  # From 0, where groups blend, to 1, where they lie far apart.
    by_chance: float
    is_real: bool

    def assign(self, mixes: csr_array) -> Codes:
        """Each row's nearest centre, numbered without gaps."""
        distances = np.square(self.centres).sum(axis=1) - 2 * mixes.sqrt() @ self.basis @ self.centres.T
        return np.unique(distances.argmin(axis=1), return_inverse=True)[1]


def best_clustering(
    mixes: csr_array, redealt: Iterator[csr_array], random: np.random.Generator
) -> Clustering:
    """The number of groups that most outdoes an even cloud of the same shape.

    The cloud shows what comes of users who differ only by degree. The groups must also outdo
    the `redealt` mixes, which show what comes of sparse counts alone.
    """
    with threadpool_limits(1):  # On so few points, threads only wait for each other.
        points, basis = _main_directions(mixes)
        candidates = []
        for k in range(2, min(MAX_GROUPS, len(points) // USERS_PER_GROUP) + 1):
            silhouette, centres = _cluster(points, k, tries=6)
            chance = np.mean(_even_clouds(points, k, 3, random))
            candidates.append(((silhouette - chance) / (1 - chance), k, silhouette, centres))
        _, k, silhouette, centres = max(candidates, key=lambda candidate: candidate[0])

        sparse = [_cluster(_main_directions(other)[0], k)[0] for other in islice(redealt, TRIALS)]
        trials = np.array([_even_clouds(points, k, TRIALS, random), sparse])
    means = trials.mean(axis=1)
    bar = (means + np.maximum(2.5 * trials.std(axis=1, ddof=1), LEAST_LEAD * (1 - means))).max()
    return Clustering(basis[:, : k - 1], centres, silhouette, float(means.max()), bool(silhouette > bar))


def _main_directions(mixes: csr_array) -> tuple[Floats, Floats]:
    """Principal components of the square roots, which make rare and common tasks equally noisy."""
    roots = mixes.sqrt().toarray()
    basis = np.linalg.svd(roots - roots.mean(axis=0), full_matrices=False)[2][: MAX_GROUPS - 1].T
    return roots @ basis, basis


def _even_clouds(points: Floats, k: int, count: int, random: np.random.Generator) -> list[float]:
    return [_cluster(random.random(points.shape) * points.std(axis=0), k)[0] for _ in range(count)]


def _cluster(points: Floats, k: int, tries: int = 2) -> tuple[float, Floats]:
    """The silhouette and the centres. k centres span k - 1 directions, so any more would only add noise."""
    points = points[:, : k - 1].round(9)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # Under k distinct points.
        fit = KMeans(k, n_init=tries, random_state=0).fit(points)
    all_used = len(np.unique(fit.labels_)) == k
    return float(silhouette_score(points, fit.labels_)) if all_used else 0.0, fit.cluster_centers_
