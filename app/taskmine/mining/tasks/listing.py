"""From learnt forms to the entries of the list, with their figures over the whole log."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from taskmine.log import Log, offsets_of
from taskmine.mining import evidence
from taskmine.mining.budget import Budget, spread
from taskmine.mining.index import index_of
from taskmine.mining.options import MiningOptions
from taskmine.mining.ranking import competition_ranks
from taskmine.mining.support import threshold
from taskmine.mining.tasks.fitting import FEWEST_OCCURRENCES
from taskmine.mining.tasks.locating import Survey, survey
from taskmine.mining.tasks.model import Occurrences, StoredForm, Task, Variant
from taskmine.mining.tasks.stream import Floats
from taskmine.progress import Progress


@dataclass(frozen=True)
class Draft:
    """An entry, with what learning has found out about it."""

    forms: tuple[StoredForm, ...]
    lift: float
    habit: bool
    tentative: bool


@dataclass(frozen=True)
class Lister:
    log: Log
    background: tuple[str, ...]
    plain_bits: Floats  # Per operation, the cost of a run if there were no tasks.
    progress: Progress

    def tasks(self, drafts: list[Draft]) -> tuple[list[Task], Occurrences]:
        """The entries that hold up in the whole log, ranked."""
        while True:
            tasks, occurrences = self._count(drafts)
            sound = [index for index, task in enumerate(tasks) if _is_sound(task)]
            if len(sound) == len(drafts):
                break
            drafts = [drafts[index] for index in sound]
        order = sorted(sound, key=lambda index: (-tasks[index].score, tasks[index].operations))
        ranks = competition_ranks([tasks[index].score for index in order]).tolist()
        ranked = [replace(tasks[index], rank=rank) for index, rank in zip(order, ranks, strict=True)]
        if ranked:
            index_of(self.log)  # Built here, or each thread would build its own.
            ranked = spread(
                self._with_cohesion, ranked, Budget(math.inf), self._report("Scoring tasks", 0.9, 1)
            )
        return ranked, occurrences._replace(task=np.argsort(order).astype(np.int32)[occurrences.task])

    def narrowed(self, tasks: list[Task]) -> tuple[list[Task], Occurrences]:
        """Part of a list. Its entries keep their places, but may pick up events from those left out."""
        recounted, occurrences = self._count(
            [Draft(task.forms, task.lift, task.habit, False) for task in tasks]
        )
        return [
            replace(
                task, occurrences=new.occurrences, sessions=new.sessions, users=new.users, share=new.share
            )
            for task, new in zip(tasks, recounted, strict=True)
        ], occurrences

    def _count(self, drafts: Sequence[Draft]) -> tuple[list[Task], Occurrences]:
        log, forms = self.log, list(chain.from_iterable(draft.forms for draft in drafts))
        found = survey(log, forms, self.background, self._report("Finding occurrences", 0.6, 0.9))
        counts = np.bincount(found.occurrences.task, minlength=len(forms)).tolist()
        sizes = np.array([len(draft.forms) for draft in drafts], np.int64)
        owners = np.repeat(np.arange(len(drafts), dtype=np.int32), sizes)
        occurrences = found.occurrences._replace(task=owners[found.occurrences.task])
        sessions, users = _reach(log, occurrences, len(drafts))
        tasks = []
        for index, (draft, first) in enumerate(zip(drafts, offsets_of(sizes).tolist(), strict=False)):
            own = range(first, first + len(draft.forms))
            count = sum(counts[form] for form in own)
            present = [
                Counter(dict(zip(forms[f].operations, found.present[f].tolist(), strict=True))) for f in own
            ]
            together = sum(present, Counter[str]())
            operations = _usual(together, count)
            variants: Counter[tuple[str, ...]] = Counter()
            for form, steps in zip(own, present, strict=True):
                variants[_usual(steps, counts[form])] += counts[form]
            task = Task(
                rank=0,
                operations=operations,
                score=round(sum(self._score(forms[form], found, form) for form in own), 1),
                support=0,
                optional=tuple(name for name, _ in together.most_common() if name not in operations),
                occurrences=count,
                sessions=sessions[index],
                users=users[index],
                share=sum(int(found.events[form].sum()) for form in own) / len(log.events),
                lift=round(draft.lift, 2),
                cohesion=None,
                tentative=draft.tentative,
                habit=draft.habit,
                variants=tuple(Variant(*pair) for pair in (+variants).most_common() if pair[0] != operations),
                forms=draft.forms,
            )
            tasks.append(task)
        return tasks, occurrences

    def _score(self, form: StoredForm, found: Survey, index: int) -> float:
        """The parse weighs events against the other tasks. The score weighs them against no tasks at all."""
        plain_bits = self.plain_bits[[self.log.code_of[name] for name in form.operations]]
        return float(found.saved[index] + found.runs[index] @ (plain_bits - form.noise_bits))

    def _with_cohesion(self, task: Task) -> Task:
        outliers = evidence.supporting(self.log, task.operations).outliers
        if not len(outliers):
            return task
        cohesion = evidence.score("cohesion", len(task.operations), np.bincount(outliers))
        return replace(task, support=len(outliers), cohesion=cohesion)

    def _report(self, stage: str, start: float, stop: float):  # type: ignore[no-untyped-def]
        return lambda share: self.progress(stage, start + share * (stop - start))


def wanted(tasks: list[Task], options: MiningOptions, sessions: int) -> list[Task]:
    """The entries within the bounds that the user gave, ranked among themselves. The list has no bounds of its own."""
    support = 0 if options.min_support is None else threshold(options.min_support, sessions)
    score = -math.inf if options.min_score is None or options.all else options.min_score
    sizes = range(options.min_size or 0, (options.max_size or 10**9) + 1)
    tasks = [
        task
        for task in tasks
        if task.support >= support and task.score >= score and len(task.operations) in sizes
    ]
    ranks = competition_ranks([task.score for task in tasks]).tolist()
    top = math.inf if options.all else options.top or math.inf
    return [replace(task, rank=rank) for task, rank in zip(tasks, ranks, strict=True) if rank <= top]


def _usual(present: Counter[str], occurrences: int) -> tuple[str, ...]:
    return tuple(sorted(name for name, count in present.items() if 2 * count >= occurrences))


def _is_sound(task: Task) -> bool:
    return task.occurrences >= FEWEST_OCCURRENCES and len(task.operations) >= 2 and task.score > 0


def _reach(log: Log, occurrences: Occurrences, tasks: int) -> tuple[list[int], list[int] | list[None]]:
    """Per task, the sessions and the users that have an occurrence."""
    sessions = np.repeat(np.arange(len(log)), np.diff(np.searchsorted(occurrences.start, log.offsets)))

    def distinct(holders: np.ndarray) -> list[int]:
        pairs = np.sort(holders * tasks + occurrences.task)
        firsts = pairs[(np.diff(pairs, prepend=-1) > 0) & (pairs >= 0)]
        counts: list[int] = np.bincount(firsts % max(tasks, 1), minlength=tasks).tolist()
        return counts

    if log.users is None or log.users.null_count() == len(log):
        return distinct(sessions), [None] * tasks
    users = log.users.rank("dense").cast(int).fill_null(-1).to_numpy()
    return distinct(sessions), distinct(users[sessions])
