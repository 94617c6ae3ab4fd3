"""Which session holds which task: the table that every question starts from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from taskmine.analysis import sessions
from taskmine.log import Log, offsets_of
from taskmine.mining.result import Pattern
from taskmine.mining.tasks.model import Occurrences


@dataclass(frozen=True, eq=False)
class Usage:
    log: Log
    tasks: Sequence[Pattern]
    occurrences: Occurrences

    @cached_property
    def per_session(self) -> NDArray[np.int64]:
        """How many occurrences each session holds."""
        return np.diff(np.searchsorted(self.occurrences.start, self.log.offsets))

    @cached_property
    def session_of(self) -> NDArray[np.int64]:
        """Each occurrence's session."""
        return np.repeat(np.arange(len(self.log)), self.per_session)

    @cached_property
    def counts(self) -> csr_array:
        """Occurrences, as sessions × tasks."""
        task = self.occurrences.task
        shape = (len(self.log), len(self.tasks))
        counts = csr_array((np.ones(len(task)), task.copy(), offsets_of(self.per_session)), shape=shape)
        counts.sum_duplicates()
        return counts

    @cached_property
    def users(self) -> NDArray[np.int64]:
        return sessions.user_codes(self.log)

    @cached_property
    def by_user(self) -> NDArray[np.int64]:
        """The sessions in order of user."""
        return sessions.in_order_of(self.users, np.arange(len(self.log)))


def presence(counts: csr_array) -> csr_array:
    """1 where a session holds a task at all."""
    return csr_array((np.ones(counts.nnz), counts.indices, counts.indptr), shape=counts.shape)


def summing(group: NDArray[np.int64], groups: int, weights: NDArray[np.float64] | None = None) -> csr_array:
    """The matrix that, multiplied with a table of sessions, adds up each group's rows."""
    weights = np.ones(len(group)) if weights is None else weights
    return csr_array((weights, group, np.arange(len(group) + 1)), shape=(len(group), groups)).T.tocsr()


def totals(
    table: csr_array, group: NDArray[np.int64], groups: int, weights: NDArray[np.float64] | None = None
) -> NDArray[np.float64]:
    """The same sums for a few groups, as a dense table. It is quicker, as it reads sessions in order."""
    entries, tasks = np.diff(table.indptr), table.shape[1]
    values = table.data if weights is None else table.data * np.repeat(weights, entries)
    sums = np.bincount(np.repeat(group * tasks, entries) + table.indices, values, groups * tasks)
    return sums.astype(np.float64).reshape(groups, tasks)


def positions_in(start: NDArray[np.int64], stop: NDArray[np.int64]) -> NDArray[np.int64]:
    """Every position in the stretches, in order."""
    offsets = offsets_of(stop - start)
    return np.arange(offsets[-1]) + np.repeat(start - offsets[:-1], stop - start)
