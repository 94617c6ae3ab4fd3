"""From learnt forms to the entries of the list."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from taskmine.log import Log
from taskmine.mining import evidence
from taskmine.mining.budget import Budget, spread
from taskmine.mining.compiled import Longs
from taskmine.mining.index import index_of
from taskmine.mining.options import MiningOptions
from taskmine.mining.ranking import competition_ranks
from taskmine.mining.support import threshold
from taskmine.mining.tasks.counting import Tally, tally_of
from taskmine.mining.tasks.folding import are_one_task
from taskmine.mining.tasks.forms import FEWEST_OCCURRENCES, RAREST_STEP
from taskmine.mining.tasks.locating import Surveyor
from taskmine.mining.tasks.model import Occurrences, StoredForm, Task, Variant
from taskmine.mining.tasks.stream import Floats
from taskmine.progress import Progress

SURE_OCCURRENCES = 10


@dataclass(frozen=True)
class Draft:
    """An entry, with what learning has found out about it."""

    forms: tuple[StoredForm, ...]
    lift: float
    habit: bool
    description_bits: float


@dataclass
class Lister:
    """Counts on `log`. To count elsewhere, override `tally` and `histograms`."""

    log: Log
    background: tuple[str, ...]
    plain_bits: Floats  # Per operation, the cost of a run if there were no tasks.
    progress: Progress

    def __post_init__(self) -> None:
        self._surveyor = Surveyor(self.log, self.background)

    def tally(self, entries: Sequence[Sequence[StoredForm]]) -> tuple[Tally, Occurrences]:
        return tally_of(self._surveyor, entries, self._report("Finding occurrences", 0.65, 0.9))

    def histograms(self, sets: Sequence[tuple[str, ...]]) -> list[Longs]:
        """For each set, its supporting sessions by their number of outliers."""
        index_of(self.log)  # Built here, or each thread would build its own.
        return spread(
            lambda operations: np.bincount(evidence.supporting(self.log, operations).outliers),
            sets,
            Budget(math.inf),
            self._report("Measuring cohesion", 0.9, 1),
        )

    def tasks(self, drafts: list[Draft]) -> tuple[list[Task], Tally, Occurrences]:
        """The entries that hold up in the whole log, ranked."""
        while True:
            tally, occurrences = self.tally([draft.forms for draft in drafts])
            tasks = list(self._described(drafts, tally))
            drafts = _sound_and_different(drafts, tasks)
            if len(drafts) == len(tasks):
                break
        histograms = self.histograms([task.operations for task in tasks]) if tasks else []
        order = sorted(range(len(tasks)), key=lambda index: (-tasks[index].score, tasks[index].operations))
        ranked = _ranked([_with_cohesion(tasks[index], histograms[index]) for index in order])
        return ranked, tally, occurrences._replace(task=np.argsort(order).astype(np.int32)[occurrences.task])

    def narrowed(self, tasks: list[Task]) -> tuple[list[Task], Occurrences]:
        """Part of a list. Its entries keep their places, but may pick up events from those left out."""
        tally, occurrences = self.tally([task.forms for task in tasks])
        recounted = self._described([Draft(task.forms, task.lift, task.habit, 0) for task in tasks], tally)
        return [
            replace(
                task, occurrences=new.occurrences, sessions=new.sessions, users=new.users, share=new.share
            )
            for task, new in zip(tasks, recounted, strict=True)
        ], occurrences

    def _described(self, drafts: list[Draft], tally: Tally) -> Iterator[Task]:
        forms = zip(tally.counts.tolist(), tally.saved.tolist(), strict=True)
        steps = slice(0, 0)
        for entry, draft in enumerate(drafts):
            present: Counter[str] = Counter()
            variants: Counter[tuple[str, ...]] = Counter()
            places: defaultdict[str, float] = defaultdict(float)  # From 0 to 1, summed over occurrences.
            score = events = 0.0
            for form, (count, saved) in zip(draft.forms, forms, strict=False):
                steps = slice(steps.stop, steps.stop + len(form.operations))
                own = Counter(dict(zip(form.operations, tally.present[steps].tolist(), strict=True)))
                present += own
                for place, (name, held) in enumerate(own.items()):
                    places[name] += held * (place + 0.5) / len(own)
                variants[_usual(own, count)] += count
                events += int(tally.events[steps].sum())
                # The parse weighs events against the other tasks. The score weighs them against none at all.
                plain_bits = self.plain_bits[[self.log.code_of[name] for name in form.operations]]
                score += saved + float(tally.runs[steps] @ (plain_bits - form.noise_bits))
            count = variants.total()
            operations = _usual(present, count)
            yield Task(
                rank=0,
                operations=operations,
                score=round(score, 1),
                support=0,
                steps=tuple(sorted(operations, key=lambda name: places[name] / max(present[name], 1))),
                optional=tuple(
                    name for name, held in present.most_common() if RAREST_STEP <= held / count < 1 / 2
                ),
                occurrences=count,
                sessions=int(tally.sessions[entry]),
                users=int(tally.users[entry]) if tally.known_users else None,
                share=events / tally.log_events,
                lift=round(draft.lift, 2),
                cohesion=None,
                tentative=count < SURE_OCCURRENCES or score < 2 * draft.description_bits,
                habit=draft.habit,
                variants=tuple(Variant(*pair) for pair in (+variants).most_common() if pair[0] != operations),
                forms=draft.forms,
            )

    def _report(self, stage: str, start: float, stop: float) -> Callable[[float], None]:
        self.progress(stage, start)
        return lambda share: self.progress(stage, start + share * (stop - start))


def wanted(tasks: list[Task], options: MiningOptions, sessions: int) -> list[Task]:
    """The entries within the bounds that the user gave. The list has no bounds of its own."""
    if options.min_support is not None:
        tasks = [task for task in tasks if task.support >= threshold(options.min_support, sessions)]
    if options.min_score is not None and not options.all:
        tasks = [task for task in tasks if task.score >= options.min_score]
    tasks = [
        task
        for task in tasks
        if (options.min_size or 0) <= len(task.operations) <= (options.max_size or math.inf)
    ]
    return [task for task in _ranked(tasks) if options.all or task.rank <= (options.top or math.inf)]


def _ranked(tasks: list[Task]) -> list[Task]:
    ranks = competition_ranks([task.score for task in tasks]).tolist()
    return [replace(task, rank=rank) for task, rank in zip(tasks, ranks, strict=True)]


def _with_cohesion(task: Task, histogram: Longs) -> Task:
    if not histogram.any():
        return task
    cohesion = evidence.score("cohesion", len(task.operations), histogram)
    return replace(task, support=int(histogram.sum()), cohesion=cohesion)


def _usual(present: Counter[str], occurrences: int) -> tuple[str, ...]:
    return tuple(sorted(name for name, count in present.items() if 2 * count >= occurrences))


def _sound_and_different(drafts: list[Draft], tasks: list[Task]) -> list[Draft]:
    """The whole log can show an entry to be of no use, or to be a variant of another after all."""
    kept: list[tuple[Draft, set[str], set[str]]] = []
    for draft, task in sorted(zip(drafts, tasks, strict=True), key=lambda pair: -pair[1].score):
        if not _is_sound(task):
            continue
        core, steps = set(task.operations), {name for form in draft.forms for name in form.operations}
        for place, (lead, lead_core, lead_steps) in enumerate(kept):
            if not core.isdisjoint(lead_core) and are_one_task(core, steps, lead_core, lead_steps):
                kept[place] = replace(lead, forms=lead.forms + draft.forms), lead_core, lead_steps
                break
        else:
            kept.append((draft, core, steps))
    return [draft for draft, *_ in kept]


def _is_sound(task: Task) -> bool:
    return task.occurrences >= FEWEST_OCCURRENCES and len(task.operations) >= 2 and task.score > 0
