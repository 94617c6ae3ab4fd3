"""`taskmine compare`"""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from taskmine.cli.app import AsCsv, AsJson, Logs, command
from taskmine.cli.reading import read_log
from taskmine.cli.terminal import plain, print_json, print_table, say
from taskmine.cli.usage import mined_usage, names_of
from taskmine.errors import InputError
from taskmine.mining import MiningOptions
from taskmine.reading import ReadingOptions

if TYPE_CHECKING:
    from taskmine.analysis.verdicts import Comparison

By = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="Compare its two values, or each with the rest.")
]
First = Annotated[
    int | None, typer.Option(metavar="N", help="Each user's first N sessions, against later ones.")
]
Contains = Annotated[
    str | None, typer.Option(metavar="OPERATION", help="Sessions with it, against those without.")
]
Since = Annotated[
    str | None, typer.Option(metavar="DATE", help="Sessions from this day on, against earlier ones.")
]


@command
def compare(
    logs: Logs,
    reading: ReadingOptions,
    mining: MiningOptions,
    by: By = None,
    first: First = None,
    contains: Contains = None,
    since: Since = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Print which of a log's tasks differ between two segments."""
    from taskmine.analysis.comparison import compare_each
    from taskmine.analysis.segments import Segment
    from taskmine.analysis.sides import split_by
    from taskmine.analysis.verdicts import CAUTION

    if sum(choice is not None for choice in (by, first, contains, since)) != 1:
        raise InputError("Say what to compare, with one of --by, --first, --contains and --since.")
    segment = Segment(first=first, since=since, contains=() if contains is None else (contains,))
    log = read_log(logs, reading).log
    segment.select(log)  # Refuse a segment that cannot be used before the time is spent on mining.
    pairs = [(segment, None)] if by is None else split_by(log, by)
    usage = mined_usage(log, mining)
    comparisons = compare_each(usage, pairs)
    if as_json:
        print_json({"tasks": _summary(comparisons), "comparisons": [asdict(each) for each in comparisons]})
    elif as_csv:
        _print_csv(comparisons, names_of(usage))
    else:
        for comparison in comparisons:
            _print(comparison, names_of(usage))
    for note in dict.fromkeys(note for comparison in comparisons for note in comparison.notes):
        say(note)
    say("Rates are shares of sessions, and users count equally. The 95% intervals hold all at once.")
    say(CAUTION)


def _summary(comparisons: list["Comparison"]) -> list[dict[str, object]]:
    """Each task's row from the comparison in which it differs most."""
    best = {}
    rows = [(row, each) for each in comparisons for row in each.tasks]
    for row, each in sorted(rows, key=lambda pair: (pair[0].differs, abs(pair[0].difference))):
        best[row.task] = asdict(row) | {"a": each.a.name, "b": each.b.name}
    return [best[row.task] for row in comparisons[0].tasks]


def _print(comparison: "Comparison", names: list[str]) -> None:
    from taskmine.analysis.verdicts import VERDICTS

    for letter, side in (("A", comparison.a), ("B", comparison.b)):
        users = f" of {side.users:,} users" if comparison.unit == "user" else ""
        print(plain(f"{letter}: {side.name} ({side.sessions:,} sessions{users})"))
    rows = [
        (
            f"{row.rate_a:.1%}",
            f"{row.rate_b:.1%}",
            f"{100 * row.difference:+.1f}",
            "" if row.low is None or row.high is None else f"{100 * row.low:+.1f} to {100 * row.high:+.1f}",
            VERDICTS[row.verdict],
            names[row.task],
        )
        for row in comparison.tasks
    ]
    print_table(("A", "B", "Points", "Interval", "Verdict", "Operations"), rows)
    print()


def _print_csv(comparisons: list["Comparison"], names: list[str]) -> None:
    import polars as pl

    from taskmine.analysis.tables import comparison_table
    from taskmine.spreadsheet import to_csv

    tables = [comparison_table(each, names) for each in comparisons]
    print(to_csv(pl.concat(tables, how="vertical_relaxed")), end="")
