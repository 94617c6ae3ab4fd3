"""A ranking of the whole log: candidates from the sample, and their figures from every partition."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from taskmine.mining import METHODS, MiningOptions, Result, evidence
from taskmine.mining.cohesion.histograms import slack_of
from taskmine.mining.compiled import Longs
from taskmine.mining.ranking import PADDING
from taskmine.mining.search import Search, ranked
from taskmine.progress import Progress, part
from taskmine.spark.candidates import RATIO_ALLOWANCE, Finder
from taskmine.spark.log import SparkLog
from taskmine.spark.margin import STANDARD_ERRORS

Operations: TypeAlias = tuple[str, ...]

_WIDEST_SLACK = 20  # Past this, spans rule out too little to be worth finding.
_MAY_BE_MISSING = (
    "The sample is too small for this support, or gave too many candidates, so some patterns may be missing. "
    "Raise --sample-sessions or --min-support."
)


class Ranker:
    def __init__(self, log: SparkLog, options: MiningOptions, progress: Progress) -> None:
        self._log, self._options, self._progress = log, options, progress
        self._finder = Finder(log.sample, len(log), options, part(progress, 0, 0.4))
        self._errors, self._is_doubtful = STANDARD_ERRORS, False
        self._counted: dict[Operations, tuple[float, int]] = {}  # Score and support.
        self.candidates: set[Operations] = set()

    def rank(self) -> Result:
        result = ranked(
            self._log.sample, self._options, self._progress, self._fill, population=len(self._log)
        )
        return replace(result, notes=(*result.notes, *[_MAY_BE_MISSING] * self._is_doubtful))

    def margin_in_words(self) -> str:
        errors, method = f"{self._errors:g} standard errors", self._options.method
        if self._options.all or METHODS[method].scored_by == "support":
            return f"the support eased by {errors}"
        if method == "cohesion":
            return f"the support and the median eased by {errors}"
        allowance = f"{RATIO_ALLOWANCE:.0%}" if METHODS[method].scored_by == "ratio" else "1"
        return f"the support eased by {errors} and the score by {allowance}"

    def _fill(self, search: Search) -> None:
        """The sample suggests the lowest listed score. If the whole log's turns out lower, look again."""
        board, offered = search.board, set[Operations]()
        cutoff = self._finder.likely_cutoff(search.threshold, board.top) if board.top else board.cutoff
        for is_first in (True, False, False):
            found = self._finder.find(search.threshold, cutoff)
            new = [each.operations for each in found.patterns if each.operations not in offered]
            self._count([each for each in new if each not in self._counted], cutoff)
            new = [each for each in new if each in self._counted]
            offered.update(new)
            self._offer(search, [each for each in new if self._counted[each][1] >= search.threshold])
            search.complete, self._errors = found.complete, min(self._errors, found.errors)
            is_narrow = found.is_cut_short or found.errors < STANDARD_ERRORS
            self._is_doubtful |= is_narrow or not self._finder.can_see(search.threshold)
            if board.cutoff >= cutoff or not found.complete:
                return
            # The exact scores put a floor under the true cutoff, but perhaps far under it.
            cutoff = max(board.cutoff, self._finder.a_step_under(cutoff)) if is_first else board.cutoff

    def _count(self, patterns: list[Operations], cutoff: float) -> None:
        """Those that turn out to score less than the cutoff may be left uncounted."""
        self._progress(f"Counting {len(patterns):,} candidates in the whole log", 0.4)
        self.candidates.update(patterns)
        sizes, method = set(map(len, patterns)), self._options.method
        if method == "cohesion" and all(size > 1 and size - cutoff <= _WIDEST_SLACK for size in sizes):
            patterns = list(self._unsettled_by_spans(patterns, cutoff))
        histograms = self._log.histograms(patterns, method, self._options.min_ratio)
        for operations, histogram in zip(patterns, histograms, strict=True):
            self._note(operations, histogram)

    def _unsettled_by_spans(self, sets: list[Operations], cutoff: float) -> Iterator[Operations]:
        """With exactly half its sessions within the slack, a median lies midway to a count beyond it."""
        for operations, histogram in zip(sets, self._log.capped_histograms(sets, cutoff), strict=True):
            within = histogram[: slack_of(len(operations), cutoff) + 1].sum()
            if 2 * within > histogram.sum():
                self._note(operations, histogram)
            elif 2 * within == histogram.sum():
                yield operations

    def _note(self, operations: Operations, histogram: Longs) -> None:
        score = evidence.score(self._options.method, len(operations), histogram)
        self._counted[operations] = score, int(histogram.sum())

    def _offer(self, search: Search, patterns: list[Operations]) -> None:
        if not patterns:
            return
        members = np.full((len(patterns), max(map(len, patterns))), PADDING, np.int32)
        for row, operations in zip(members, patterns, strict=True):
            row[: len(operations)] = [self._log.sample.code_of[name] for name in operations]
        search.board.add(members, *zip(*(self._counted[operations] for operations in patterns), strict=True))
