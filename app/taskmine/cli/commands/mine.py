"""`taskmine mine`"""

from dataclasses import asdict, fields, is_dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from taskmine.cli.app import AsCsv, AsJson, command
from taskmine.cli.reading import log_in_use
from taskmine.cli.spark import MASTER, Addresses, Labelled, mine_on_spark, read_on_spark
from taskmine.cli.terminal import print_json, print_table, progress_bar, say
from taskmine.errors import InputError
from taskmine.mining import METHODS, MiningOptions, Result
from taskmine.mining import mine as mine_log
from taskmine.reading import ReadingOptions
from taskmine.spark import Sampling

TASK_FIGURES = ("occurrences", "sessions", "users", "share", "lift", "cohesion")
TASK_COLUMNS = ("optional", *TASK_FIGURES, "tentative", "habit")


@command
def mine(
    logs: Addresses,
    reading: ReadingOptions,
    mining: MiningOptions,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    master: Annotated[str | None, MASTER] = None,
    *,
    sampling: Sampling,
    labelled: Labelled = None,
) -> None:
    """Print a log's tasks, or its patterns by another method."""
    if labelled is not None and mining.method != "tasks":
        raise InputError("--labelled needs the task list. Leave out --method.")
    if mining.all and mining.method == "tasks" and labelled is None:  # As in a run in the app.
        say("--all lists frequent patterns, which tasks are not, so this is the cohesion ranking.")
        mining = replace(mining, method="cohesion")
    said: set[str] = set()
    if master is not None:
        with read_on_spark(master, logs, reading, sampling, labelled) as whole:
            result = mine_on_spark(whole, mining, labelled)
    elif labelled is not None or sampling != Sampling():
        raise InputError("--sample-sessions, --seed and --labelled go with --spark MASTER.")
    else:
        with log_in_use([Path(each) for each in logs], reading) as read, progress_bar() as progress:
            result = mine_log(read.log, progress=progress, **asdict(mining))
        said = {hint.advice for hint in read.hints}
    print_result(result, as_json=as_json, as_csv=as_csv)
    for note in result.notes:
        if note not in said:
            say(note)


def print_result(result: Result, *, as_json: bool, as_csv: bool) -> None:
    if as_json:
        print_json(_shown(result))
    elif as_csv:
        _print_csv(result)
    elif result.patterns and result.method == "tasks":
        _print_tasks(result)
    elif result.patterns:
        method = METHODS[result.method]
        joint = " → " if method.ordered else ", "
        rows = [
            (
                p.rank,
                f"{p.score:,.10g}" if p.score % 0.5 == 0 else f"{p.score:.3f}",
                f"{p.support:,}",
                joint.join(p.operations),
            )
            for p in result.patterns
        ]
        print_table(("Rank", "Score", "Support", "Operations"), rows)
        say(f"Score: {method.score_meaning}")


def _shown(value: Any) -> Any:
    """As `asdict`, but without the fields that a repr hides: a task's learnt forms, and the occurrences."""
    if is_dataclass(value):
        return {field.name: _shown(getattr(value, field.name)) for field in fields(value) if field.repr}
    is_nested = isinstance(value, list | tuple) and value and is_dataclass(value[0])
    return list(map(_shown, value)) if is_nested else value


def _print_tasks(result: Result) -> None:
    from taskmine.mining.tasks.model import TaskList

    assert isinstance(result, TaskList)
    rows = [
        (
            task.rank,
            f"{task.occurrences:,}",
            f"{task.sessions:,}",
            f"{task.share:.1%}",
            f"{task.lift:,.{int(task.lift < 10)}f}×" if task.lift < 1000 else ">1,000×",
            ", ".join(task.steps)
            + (f"  (sometimes {', '.join(task.optional)})" if task.optional else "")
            + "  [tentative]" * task.tentative
            + "  [habit]" * task.habit,
        )
        for task in result.patterns
    ]
    print_table(("Rank", "Occurrences", "Sessions", "Explains", "Over chance", "Operations"), rows)
    say(f"The list explains {result.explained:.0%} of the events.")
    if any(task.tentative for task in result.patterns):
        say("[tentative]: too few occurrences to rule out chance.")
    if any(task.habit for task in result.patterns):
        say("[habit]: each step so often leads to the next that no plan is needed to explain the whole.")
    if result.background:
        say(f"Left out as background (--keep puts one back): {', '.join(result.background)}")


def _print_csv(result: Result) -> None:
    import polars as pl

    from taskmine.spreadsheet import to_csv

    names = ("rank", "score", "support", "operations", *TASK_COLUMNS * (result.method == "tasks"))
    columns = {name: [getattr(pattern, name) for pattern in result.patterns] for name in names}
    joined = {
        name: ["|".join(each) for each in columns[name]]
        for name in ("operations", "optional")
        if name in names
    }
    print(to_csv(pl.DataFrame(columns | joined, strict=False)), end="")
