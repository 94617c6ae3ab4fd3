"""The task list, from start to finish."""

from collections.abc import Callable

import numpy as np

from taskmine.log import Log
from taskmine.mining.budget import Budget
from taskmine.mining.options import MiningOptions
from taskmine.mining.support import threshold
from taskmine.mining.tasks import notes
from taskmine.mining.tasks.background import find_background, find_disguised_steps
from taskmine.mining.tasks.book import book_of
from taskmine.mining.tasks.chance import chance_of
from taskmine.mining.tasks.folding import fold
from taskmine.mining.tasks.learning import FIRST_SAMPLE, learn
from taskmine.mining.tasks.ledger import Ledger
from taskmine.mining.tasks.listing import Draft, Lister, wanted
from taskmine.mining.tasks.locating import stored
from taskmine.mining.tasks.model import TaskList
from taskmine.mining.tasks.stream import sample_of
from taskmine.progress import Progress, silent
from taskmine.reading.hints import spoilers_of_tasks


def mine(
    log: Log, options: MiningOptions, progress: Progress, lister_of: Callable[..., Lister] = Lister
) -> TaskList:
    if not len(log):
        return TaskList(method="tasks", patterns=[], sessions=0, notes=("The log has no events.",))
    budget = Budget(options.budget)
    events, offsets = sample_of(log, FIRST_SAMPLE)
    keep = [log.code_of[name] for name in options.keep if name in log.code_of]
    skipped = find_background(events, offsets, len(log.operations), keep)
    ledger, complete = learn(log, skipped, budget, progress)
    if (
        complete
        and skipped.any()
        and (steps := find_disguised_steps(events, offsets, skipped, ledger.codes()))
    ):
        skipped[steps] = False
        ledger, complete = learn(log, skipped, budget, silent)

    background = tuple(log.operations[code] for code in np.flatnonzero(skipped))
    progress("Testing against chance", 0.6)
    lister = lister_of(log, background, ledger.plain_bits, progress)
    found, tally, occurrences = lister.tasks(_drafts(ledger, log))
    tasks = wanted(found, options, tally.log_sessions)
    if len(tasks) < len(found):
        tasks, occurrences = lister.narrowed(tasks)

    said = [
        notes.on_budget(options) if not complete else None,
        notes.on_emptiness(log, ledger.stream, len(found)) if complete and not tasks else None,
        notes.on_tentative(tasks),
        *(hint.advice for hint in spoilers_of_tasks(log)),
        notes.on_unknown_keep(log, options),
    ]
    return TaskList(
        method="tasks",
        patterns=tasks,
        sessions=tally.log_sessions,
        min_support=None
        if options.min_support is None
        else threshold(options.min_support, tally.log_sessions),
        complete=complete,
        notes=tuple(filter(None, said)),
        background=background,
        explained=sum(task.share for task in tasks),
        occurrences=occurrences,
    )


def _drafts(ledger: Ledger, log: Log) -> list[Draft]:
    """The forms that beat chance, folded into entries."""
    chance, forms = chance_of(ledger.stream, book_of(ledger.codes(), ledger.operations)), ledger.forms
    kept = np.flatnonzero(chance.is_beaten).tolist()
    entries = fold(ledger, kept)
    # The others' events are noise again. Still priced as rare, they would be forced into any form that fits.
    ledger.set_forms([forms[index] for index in kept])
    codes = dict(zip(kept, ledger.codes(), strict=True))
    return [
        Draft(
            forms=tuple(stored(codes[index], log.operations) for index in entry),
            lift=chance.lift(entry),
            habit=chance.is_habit(entry),
            description_bits=forms[entry[0]].description_bits,
        )
        for entry in entries
    ]
