"""`taskmine mine`"""

from dataclasses import asdict, fields

from taskmine.cli.app import AsCsv, AsJson, Logs, command
from taskmine.cli.reading import read_log
from taskmine.cli.terminal import print_json, print_table, progress_bar, say
from taskmine.errors import InputError
from taskmine.mining import METHODS, MiningOptions, Result
from taskmine.mining import mine as mine_log
from taskmine.reading import ReadingOptions

TASK_COLUMNS = (
    "optional",
    "occurrences",
    "sessions",
    "users",
    "share",
    "lift",
    "cohesion",
    "tentative",
    "habit",
)


@command
def mine(
    logs: Logs, reading: ReadingOptions, mining: MiningOptions, as_json: AsJson = False, as_csv: AsCsv = False
) -> None:
    """Print a log's tasks, or its patterns by another method."""
    if as_json and as_csv:
        raise InputError("Choose either --json or --csv.")
    log = read_log(logs, reading).log
    with progress_bar() as progress:
        result = mine_log(log, progress=progress, **asdict(mining))
    print_result(result, as_json=as_json, as_csv=as_csv)


def print_result(result: Result, *, as_json: bool, as_csv: bool) -> None:
    if as_json:
        summary = {field.name: getattr(result, field.name) for field in fields(result) if field.repr}
        print_json(summary | {"patterns": [asdict(pattern) for pattern in result.patterns]})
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
    if result.min_support is not None:
        say(f"The least support used was {result.min_support:,} of {result.sessions:,} sessions.")
    for note in result.notes:
        say(note)


def _print_tasks(result: Result) -> None:
    from taskmine.mining.tasks.model import TaskList

    assert isinstance(result, TaskList)
    rows = [
        (
            task.rank,
            f"{task.occurrences:,}",
            f"{task.sessions:,}",
            f"{task.share:.1%}",
            f"{task.lift:,.1f}×" if task.lift < 1000 else ">1,000×",
            ", ".join(task.operations)
            + (f"  (sometimes {', '.join(task.optional)})" if task.optional else "")
            + "  [tentative]" * task.tentative
            + "  [habit]" * task.habit,
        )
        for task in result.patterns
    ]
    print_table(("Rank", "Occurrences", "Sessions", "Explains", "Over chance", "Operations"), rows)
    say(f"These {len(rows):,} tasks explain {result.explained:.0%} of the events.")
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
