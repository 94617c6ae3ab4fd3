"""What surrounds every ranked search: the threshold and its steps down, the budget, and the notes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from taskmine.log import Log
from taskmine.mining import support
from taskmine.mining.budget import Budget, Item, Outcome, OutOfBudgetError, OutOfMemoryError, spread
from taskmine.mining.index import LogIndex, index_of
from taskmine.mining.options import Bounds, MiningOptions
from taskmine.mining.ranking import MOST_LISTED, Leaderboard
from taskmine.mining.result import Result
from taskmine.progress import Progress

ENOUGH_PATTERNS = 20  # The default support steps down until this many qualify.


@dataclass
class Search:
    """One search at one threshold. A method fills its board."""

    index: LogIndex
    options: MiningOptions
    bounds: Bounds
    threshold: int  # In sessions.
    budget: Budget
    progress: Progress
    board: Leaderboard = field(init=False)
    complete: bool = True
    out_of_memory: bool = False
    size: int | None = None  # The size being searched, for a method that goes size by size.

    def __post_init__(self) -> None:
        # Whether enough patterns qualify must not depend on how few the user wants to see.
        top = self.bounds.top and max(self.bounds.top, ENOUGH_PATTERNS)
        self.board = self._settled = Leaderboard(top, self.bounds.min_score)

    def sizes(self) -> Iterator[int]:
        """Go size by size. If the budget runs out, the result is the exact ranking of the finished sizes."""
        for size in range(self.bounds.min_size, self.bounds.max_size + 1):
            self.size, self._settled = size, self.board.copy()
            self.report(0)
            yield size

    def spread(self, work: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
        """Work on all cores, within the budget and with progress."""
        return spread(work, items, self.budget, self.report)

    def report(self, share: float) -> None:
        """Report the share done, of the present size if there is one."""
        if self.size is None:
            self.progress("Searching for patterns", share)
        else:
            done, sizes = self.size - self.bounds.min_size, self.bounds.max_size - self.bounds.min_size + 1
            self.progress(f"Searching for patterns of {self.size} operations", (done + share) / sizes)

    def run(self, fill: Callable[["Search"], None]) -> None:
        try:
            fill(self)
        except OutOfBudgetError as error:
            self.out_of_memory = isinstance(error, OutOfMemoryError)
            self.complete, self.board = False, self._settled


def ranked(
    log: Log, options: MiningOptions, progress: Progress, fill: Callable[[Search], None], population: int = 0
) -> Result:
    """A method's result. `fill` adds patterns to a search's board, and may raise `OutOfBudgetError`.

    If the log is a sample, `population` is the number of sessions that `fill` counts in.
    """
    sessions = population or len(log)
    if not len(log):
        return Result(method=options.method, patterns=[], sessions=0, notes=("The log has no sessions.",))
    if options.min_support is None:
        steps = support.default_steps(sessions)
    else:
        needed = support.threshold(options.min_support, sessions)
        steps = {needed: f"{needed:,} of {sessions:,} sessions"}
    if not steps:
        return Result(method=options.method, patterns=[], sessions=len(log), notes=(_too_few_sessions(log),))

    budget, bounds = Budget(options.budget), options.bounds()
    searches: list[Search] = []
    for threshold in steps:
        last = Search(index_of(log), options, bounds, threshold, budget, progress)
        last.run(fill)
        searches.append(last)
        if len(last.board) >= ENOUGH_PATTERNS or not last.complete:
            break
    # A lower step is used only if it found more. With nothing found, the note names the lowest one tried.
    best = max(searches, key=lambda search: len(search.board))
    if not len(best.board):
        best = next((search for search in reversed(searches) if search.complete), last)
    patterns, more_tied = best.board.listing(log.operations, bounds.top)

    notes = []
    if not best.complete:
        notes.append(_stopped_short(best))
    elif not patterns:
        notes.append(_nothing_found(best, steps[best.threshold], sessions / len(log)))
    if options.min_support is None and (patterns or not best.complete):
        lowered = "" if best is searches[0] else f", lowered since under {ENOUGH_PATTERNS} patterns qualified"
        notes.append(f"The minimum support is {steps[best.threshold]}{lowered}.")
    if best is not last and not last.complete:
        notes.append(f"The budget ran out while trying {steps[last.threshold]}. Raise --budget to go lower.")
    if more_tied:
        notes.append(_more_tied(patterns[-1].rank, bounds))
    progress("Ranked", 1)
    return Result(
        method=options.method,
        patterns=patterns,
        sessions=sessions,
        min_support=best.threshold,
        complete=best.complete,
        notes=tuple(notes),
    )


def _too_few_sessions(log: Log) -> str:
    return (
        f"Support counts sessions, and this log has only {len(log)}, so there is no default support. "
        "Use the task list (--method tasks), which needs none, split the log at its pauses with --gap, "
        "or give --min-support."
    )


def _stopped_short(search: Search) -> str:
    smallest = search.bounds.min_size
    if search.size is None:
        reach = "These are the best patterns found by then, and better ones may be missing."
    elif search.size == smallest:
        reach = f"It did not finish the smallest size, {smallest} operations, so nothing is listed."
    else:
        sizes = f"{smallest} to {search.size - 1}" if search.size - 1 > smallest else smallest
        reach = f"The ranking is exact for patterns of {sizes} operations, and leaves out larger ones."
    if search.out_of_memory:
        return (
            f"The search stopped at its memory limit. {reach} Raise --min-support, or mine a part of the log."
        )
    return (
        f"The search stopped at its budget of {search.budget.seconds:g} s. {reach} Raise --min-support or "
        "--budget, lower --max-size, or use the task list (--method tasks), which suits long routines."
    )


def _nothing_found(search: Search, threshold_name: str, scale: float) -> str:
    bounds, frequent = search.bounds, int((search.index.supports * scale >= search.threshold).sum())
    lower_support = "--min-support, " if search.threshold > 1 else ""
    if frequent < bounds.min_size:
        return (
            f"No pattern was found: only {frequent} of the operations occur in at least {threshold_name}. "
            f"Lower {lower_support}--min-size, use the task list (--method tasks) or, if names carry ids, "
            "merge them with --rename."
        )
    has_floor = bounds.min_score > 0 or bounds.min_score == search.options.min_score
    floor = f" and scores {bounds.min_score:g} or more" if has_floor else ""
    return (
        f"No pattern of {bounds.min_size} to {bounds.max_size} operations occurs in at least {threshold_name}"
        f"{floor}. Lower {lower_support}{'--min-score, ' if has_floor else ''}--min-size, "
        "or use the task list (--method tasks)."
    )


def _more_tied(last_rank: int, bounds: Bounds) -> str:
    if bounds.top is not None and bounds.top > MOST_LISTED:
        return f"Only the first {MOST_LISTED:,} patterns are listed. Use --all to list every one."
    return (
        f"More patterns are tied at rank {last_rank:,} than can be listed. "
        f"These are the first {MOST_LISTED:,}, by support and then by name."
    )
