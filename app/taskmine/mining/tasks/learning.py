"""The search for the forms that describe a log most briefly."""

from collections import Counter
from typing import NamedTuple

from taskmine.log import Log
from taskmine.mining.budget import Budget, OutOfBudgetError
from taskmine.mining.tasks.chance import shows_order
from taskmine.mining.tasks.growing import grow
from taskmine.mining.tasks.ledger import Ledger
from taskmine.mining.tasks.pruning import revise
from taskmine.mining.tasks.stream import Mask, runs_of, sample_of
from taskmine.progress import Progress


class Stage(NamedTuple):
    events: int
    rounds: int


# Common tasks settle on a small sample. A larger one then adds the rare ones.
STAGES = (Stage(100_000, 6), Stage(200_000, 1))
TIDYING_PASSES = 3
SMALL_LOG = 2_000  # In runs. Here a form need only pay for part of its description,
SMALL_THRIFT = 0.5  # namely this.


def learn(log: Log, background: Mask, budget: Budget, progress: Progress) -> tuple[Ledger, bool]:
    """The forms, with their occurrences in a sample of the log, and whether the budget sufficed."""
    ledger = None
    done, rounds = 0, sum(stage.rounds for stage in STAGES)
    for stage in STAGES:
        stream = runs_of(*sample_of(log, stage.events), background).stream
        ledger = Ledger(stream, len(log.operations), ledger.codes() if ledger else [])
        thrift = SMALL_THRIFT if len(stream) < SMALL_LOG and shows_order(stream) else 1.0
        tries: Counter[frozenset[int]] = Counter()
        try:
            for turn in range(stage.rounds):
                progress("Learning tasks", 0.6 * (done + turn) / rounds)
                if not _improve(ledger, tries, thrift, budget):
                    break
        except OutOfBudgetError:
            return ledger, False
        for _ in range(TIDYING_PASSES):
            if not _tidy(ledger, thrift):
                break
        done += stage.rounds
        if len(log.events) <= stage.events:
            break
    assert ledger
    return ledger, True


def _improve(ledger: Ledger, tries: Counter[frozenset[int]], thrift: float, budget: Budget) -> bool:
    added = grow(ledger, tries, thrift, budget)
    if added:
        ledger.add(added)
    return _tidy(ledger, thrift) or bool(added)


def _tidy(ledger: Ledger, thrift: float) -> bool:
    revised = revise(ledger, thrift)
    if revised:
        ledger.reparse(ledger.codes())
    return bool(revised)
