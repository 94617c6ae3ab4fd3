"""What in the sample could be listed for the whole log. The usual searches find it, with eased bounds."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from numpy.typing import ArrayLike

from taskmine.errors import LimitError
from taskmine.log import Log
from taskmine.mining import METHODS, MiningOptions, Result, mine
from taskmine.mining.budget import Budget
from taskmine.mining.cohesion.pruned import PrunedSearch
from taskmine.mining.index import index_of
from taskmine.mining.ranking import MOST_LISTED, Leaderboard
from taskmine.mining.result import Pattern
from taskmine.mining.search import Search
from taskmine.mining.support import FEWEST_SESSIONS
from taskmine.progress import Progress
from taskmine.spark.margin import STANDARD_ERRORS, Margin

MOST_CANDIDATES = 20_000
MOST_FOR_ALL = 200_000
RATIO_ALLOWANCE = 0.2
_NARROWING = (STANDARD_ERRORS, 2.5, 2.0, 1.5, 1.0, 0.0)


class Candidates(NamedTuple):
    patterns: Sequence[Pattern]
    complete: bool  # False if the budget ran out.
    errors: float  # The margin that was used, in standard errors.
    is_cut_short: bool = False


class _TooManyError(Exception):
    pass


class _ImpatientBoard(Leaderboard):
    def add(self, members: ArrayLike, scores: ArrayLike, supports: ArrayLike) -> None:
        super().add(members, scores, supports)
        if len(self) > MOST_CANDIDATES:
            raise _TooManyError


@dataclass(frozen=True)
class Finder:
    """Thresholds and scores are in the whole log's terms."""

    sample: Log
    sessions: int
    options: MiningOptions
    progress: Progress

    def likely_cutoff(self, threshold: int, top: int) -> float:
        """The lowest score that will be listed, if the whole log is just like the sample."""
        floor, share = self.options.bounds().min_score, len(self.sample) / self.sessions
        scale = share if self._scored_by == "support" else 1
        best = self._mine(self._eased(threshold, errors=0), floor * scale, top).patterns
        return max(best[-1].score / scale, floor) if len(best) >= min(top, MOST_LISTED) else floor

    def find(self, threshold: int, cutoff: float) -> Candidates:
        if self.options.all:
            return self._every_frequent(threshold)
        if self.options.method == "cohesion":
            return self._cohesive(threshold, cutoff)
        if self._scored_by == "support":
            result = self._mine(self._eased(max(threshold, cutoff)), 0, MOST_LISTED)
        else:
            result = self._mine(self._eased(threshold), self.a_step_under(cutoff), MOST_LISTED)
        return Candidates(
            result.patterns, result.complete, STANDARD_ERRORS, len(result.patterns) >= MOST_LISTED
        )

    def a_step_under(self, score: float) -> float:
        return score - 1 if self._scored_by == "cohesion" else score * (1 - RATIO_ALLOWANCE)

    def can_see(self, threshold: int) -> bool:
        return self._eased(threshold) <= Margin(len(self.sample), self.sessions).lowered(threshold)

    @property
    def _scored_by(self) -> str:
        return METHODS[self.options.method].scored_by

    def _cohesive(self, threshold: int, cutoff: float) -> Candidates:
        """A margin that lets too many through gives way to a narrower one, which keeps the likeliest."""
        for errors in _NARROWING:
            support, budget = self._eased(threshold, errors), Budget(self.options.budget)
            search = Search(
                index_of(self.sample), self.options, self.options.bounds(), support, budget, self.progress
            )
            last_resort = Leaderboard(MOST_CANDIDATES, cutoff, most=MOST_CANDIDATES)
            search.board = _ImpatientBoard(None, cutoff) if errors else last_resort
            margin = Margin(len(self.sample), self.sessions, errors).for_medians
            with suppress(_TooManyError):
                search.run(partial(_fill, margin=margin))
                break
        patterns, _ = search.board.listing(self.sample.operations, None)
        return Candidates(patterns, search.complete, errors, len(patterns) > MOST_CANDIDATES)

    def _every_frequent(self, threshold: int) -> Candidates:
        result = self._mine(self._eased(threshold), None, None)
        if len(result.patterns) > MOST_FOR_ALL:
            raise LimitError(
                f"--all would count {len(result.patterns):,} candidates on the cluster, past the limit of "
                f"{MOST_FOR_ALL:,}. Raise --min-support or lower --max-size."
            )
        return Candidates(result.patterns, result.complete, STANDARD_ERRORS)

    def _eased(self, support: float, errors: float = STANDARD_ERRORS) -> int:
        """In the sample. There is a floor, or whatever a single session holds would be a candidate."""
        lowered = Margin(len(self.sample), self.sessions, errors).lowered(support)
        return min(max(lowered, min(FEWEST_SESSIONS, int(support))), len(self.sample))

    def _mine(self, support: int, min_score: float | None, top: int | None) -> Result:
        eased = {"min_support": Fraction(support, len(self.sample)), "min_score": min_score, "top": top}
        return mine(self.sample, progress=self.progress, **vars(self.options) | eased)


def _fill(search: Search, margin: float) -> None:
    PrunedSearch(search, margin=margin).fill()
