"""Which session holds which task: the table that every question starts from."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from taskmine.analysis import sessions
from taskmine.log import Log, offsets_of
from taskmine.mining.tasks.model import Occurrences, Task

SESSIONS_PER_PIECE = 32_768


@dataclass(frozen=True, eq=False)
class Usage:
    log: Log
    tasks: Sequence[Task]
    occurrences: Occurrences

    def pieces(self, most: float = math.inf) -> Iterator[tuple[int, "Usage"]]:
        """Runs of sessions, each with the index of its first. Work on one stays in the processor's cache."""
        task, start, stop = self.occurrences
        sessions = int(min(most, SESSIONS_PER_PIECE))
        for first in range(0, len(self.log), sessions):
            log, base = self.log.part(first, first + sessions), self.log.offsets[first]
            own = slice(*np.searchsorted(start, [base, base + len(log.events)]))
            yield first, Usage(log, self.tasks, Occurrences(task[own], start[own] - base, stop[own] - base))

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
        starts = offsets_of(self.per_session).astype(task.dtype)  # Or SciPy would widen every index.
        counts = csr_array((np.ones(len(task)), task.copy(), starts), shape=shape)
        counts.sum_duplicates()
        return counts

    @property
    def users(self) -> NDArray[np.int64]:
        return sessions.user_codes(self.log)

    @cached_property
    def by_user(self) -> NDArray[np.int64]:
        """The sessions in order of user."""
        return sessions.in_order_of(self.users, np.arange(len(self.log)))

    @cached_property
    def counts_by_user(self) -> csr_array:
        return self.counts[self.by_user]


def presence(counts: csr_array) -> csr_array:
    """1 where a session holds a task at all."""
    return csr_array((np.ones(counts.nnz), counts.indices, counts.indptr), shape=counts.shape)


def totals(
    table: csr_array,
    group: NDArray[np.int64],
    groups: int,
    weights: NDArray[np.float64] | None = None,
    first_row: int = 0,
) -> NDArray[np.float64]:
    """Each group's rows, added up. `group` and `weights` are of the rows from `first_row` on."""
    tasks = table.shape[1]
    sums = np.zeros(groups * tasks)
    for first in range(0, len(group), SESSIONS_PER_PIECE):
        rows = slice(first, first + SESSIONS_PER_PIECE)
        bounds = table.indptr[first_row + first :][: len(group[rows]) + 1]
        entries, cells = np.diff(bounds), slice(bounds[0], bounds[-1])
        values = (
            table.data[cells] if weights is None else table.data[cells] * np.repeat(weights[rows], entries)
        )
        sums += np.bincount(np.repeat(group[rows] * tasks, entries) + table.indices[cells], values, len(sums))
    return sums.reshape(groups, tasks)


def positions_in(start: NDArray[np.int64], stop: NDArray[np.int64]) -> NDArray[np.int64]:
    """Every position in the stretches, in order."""
    offsets = offsets_of(stop - start)
    return np.arange(offsets[-1]) + np.repeat(start - offsets[:-1], stop - start)
