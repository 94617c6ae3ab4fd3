"""Any method on a `SparkLog`, with a word on what was sampled and what was counted."""

from dataclasses import replace

from taskmine.mining import MiningOptions, Result, mine
from taskmine.mining.tasks.model import TaskList
from taskmine.progress import Progress
from taskmine.spark.log import SparkLog
from taskmine.spark.result import Counted, CountedTasks, Coverage


def mine_log(log: SparkLog, options: MiningOptions, progress: Progress) -> Counted:
    result: Result
    found_in = f"a sample of {len(log.sample):,} sessions (seed {log.seed})"
    whole = f"all {len(log):,} sessions and {log.census.events:,} events"
    if len(log.sample) == len(log):
        result = mine(log.sample, progress=progress, **vars(options))
        candidates, note = len(result.patterns), f"The sample holds {whole}, so nothing was left to chance."
    elif options.method == "tasks":
        from taskmine.spark.tasks import list_tasks

        result = list_tasks(log, options, progress)
        candidates = len(result.patterns)
        note = (
            f"The tasks were learnt, and tested against chance, on {found_in}. Their occurrences, sessions, "
            f"users, shares, scores, supports and cohesion were counted on {whole}."
        )
    else:
        from taskmine.spark.ranking import Ranker

        ranker = Ranker(log, options, progress)
        result, candidates = ranker.rank(), len(ranker.candidates)
        note = (
            f"{candidates:,} candidates were found in {found_in}, with {ranker.margin_in_words()}. "
            f"Every support and score was counted on {whole}."
        )
    coverage = Coverage(
        sampled_sessions=len(log.sample),
        sampled_events=len(log.sample.events),
        seed=log.seed,
        counted_sessions=len(log),
        counted_events=log.census.events,
        candidates=candidates,
    )
    kind = CountedTasks if isinstance(result, TaskList) else Counted
    return replace(kind(coverage=coverage, **vars(result)), notes=(*result.notes, note))
