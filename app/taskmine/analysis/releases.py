"""One task list across two logs, such as those of two releases."""

import numpy as np
import polars as pl

from taskmine.analysis.comparison import compare_sides
from taskmine.analysis.segments import listing
from taskmine.analysis.sessions import has_users, users
from taskmine.analysis.sides import Sides
from taskmine.analysis.usage import Usage
from taskmine.analysis.verdicts import Comparison
from taskmine.log import Log, offsets_of
from taskmine.mining.tasks.model import Occurrences


def compare_logs(new: Usage, old: Usage, names: tuple[str, str]) -> Comparison:
    """Both must number the same tasks alike. A user id that is in both logs is one person."""
    side = np.repeat(np.array([0, 1], np.int8), [len(new.log), len(old.log)])
    missing = sorted({name for task in old.tasks for name in task.operations} - set(new.log.operations))
    note = (
        f"“{names[0]}” never has {listing(missing)}. If these were renamed, rename them back in the recipe."
    )
    return compare_sides(_joined(new, old), Sides(side, names, notes=(note,) if missing else ()))


def _joined(first: Usage, second: Usage) -> Usage:
    logs = (first.log, second.log)
    operations = tuple(sorted({*first.log.operations, *second.log.operations}))
    code_of = {name: code for code, name in enumerate(operations)}
    recoded = [np.array([code_of[name] for name in log.operations], np.int32)[log.events] for log in logs]
    log = Log(
        operations=operations,
        events=np.concatenate(recoded),
        offsets=offsets_of(np.concatenate([log.lengths for log in logs])),
        session_ids=pl.concat([log.session_ids for log in logs]),
        users=pl.concat([_users_or_none(log) for log in logs]),
    )
    one, two, shift = first.occurrences, second.occurrences, len(first.log.events)
    start, stop = np.append(one.start, two.start + shift), np.append(one.stop, two.stop + shift)
    return Usage(log, first.tasks, Occurrences(np.append(one.task, two.task), start, stop))


def _users_or_none(log: Log) -> pl.Series:
    return users(log) if has_users(log) else pl.repeat(None, len(log), dtype=pl.String, eager=True)
