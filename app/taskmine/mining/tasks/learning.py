"""The search for the forms that describe a log most briefly."""

from collections import Counter
from collections.abc import Callable

from taskmine.log import Log
from taskmine.mining.budget import Budget, OutOfBudgetError
from taskmine.mining.tasks.chance import shows_order
from taskmine.mining.tasks.growing import grow
from taskmine.mining.tasks.ledger import Ledger
from taskmine.mining.tasks.pruning import revise
from taskmine.mining.tasks.stream import Mask, runs_of, sample_of
from taskmine.progress import Progress

# Common tasks settle on a small sample of events. A larger one then adds the rare ones.
FIRST_SAMPLE, FIRST_ROUNDS = 120_000, 10
SECOND_SAMPLE, SECOND_ROUNDS = 2_000_000, 3
# Parsing costs more the more forms share an operation, so such a log gets a smaller second sample, or none.
MOST_WORK = 3_000_000
LEAST_PROGRESS = 0.015  # A round that shortens the description by a smaller share is the last.
TIDYING_PASSES = 4
SMALL_LOG = 2_000  # In runs. If so small a log shows any order at all, a form need only pay
SMALL_THRIFT = 0.5  # this share of its description.


def learn(log: Log, background: Mask, budget: Budget, progress: Progress) -> tuple[Ledger, bool]:
    """The forms, with their occurrences in a sample of the log, and whether the budget sufficed."""
    ledger = Ledger(runs_of(*sample_of(log, FIRST_SAMPLE), background).stream, len(log.operations), [])
    try:
        _settle(ledger, FIRST_ROUNDS, budget, lambda share: progress("Learning common tasks", 0.3 * share))
        size = min(SECOND_SAMPLE, int(MOST_WORK / max(ledger.crowding(), 1)))
        if len(log.events) > FIRST_SAMPLE and size > 2 * FIRST_SAMPLE:
            ledger = Ledger(
                runs_of(*sample_of(log, size), background).stream, ledger.operations, ledger.codes()
            )
            _settle(
                ledger,
                SECOND_ROUNDS,
                budget,
                lambda share: progress("Learning rare tasks", 0.3 + 0.3 * share),
            )
    except OutOfBudgetError:
        return ledger, False
    return ledger, True


def _settle(ledger: Ledger, rounds: int, budget: Budget, report: Callable[[float], None]) -> None:
    """Add forms and revise them by turns."""
    thrift = SMALL_THRIFT if len(ledger.stream) < SMALL_LOG and shows_order(ledger.stream) else 1.0
    tries: Counter[frozenset[int]] = Counter()
    for done in range(rounds):
        report(done / rounds)
        before = ledger.length()
        added = grow(ledger, tries, thrift, budget)
        if added:
            ledger.add(added)
        if not _tidy(ledger, thrift, budget) and not added:
            return
        # A real log always has more to give. Rounds on a tidy one are cheap, and go on until nothing changes.
        if _is_crowded(ledger) and ledger.length() > (1 - LEAST_PROGRESS) * before:
            break
    for _ in range(TIDYING_PASSES // 2 if _is_crowded(ledger) else TIDYING_PASSES):
        if not _tidy(ledger, thrift, budget):
            return


def _is_crowded(ledger: Ledger) -> bool:
    return ledger.crowding() * len(ledger.stream) > MOST_WORK / 5


def _tidy(ledger: Ledger, thrift: float, budget: Budget) -> bool:
    budget.check()
    revised = revise(ledger, thrift)
    if revised:
        ledger.reparse(ledger.codes())
    return bool(revised)
