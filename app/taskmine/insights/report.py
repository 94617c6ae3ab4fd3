"""The report: one HTML file for somebody with no account."""

import shlex
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass, fields
from importlib.metadata import version
from typing import Any

from markupsafe import Markup, escape
from sqlalchemy import select
from sqlalchemy.orm import Session

from taskmine.analysis.comparison import FEWEST_USERS
from taskmine.analysis.sampling import View
from taskmine.analysis.tables import table
from taskmine.datasets.importing import name_for
from taskmine.insights import service
from taskmine.insights.charts import DRAWING
from taskmine.insights.comparisons import comparisons_of
from taskmine.insights.downloads import table_of
from taskmine.insights.service import Asked
from taskmine.mining import MiningOptions
from taskmine.reading import ReadingOptions
from taskmine.recipe import Recipe
from taskmine.runs.entries import Entry
from taskmine.runs.evidence import examples, rows_of
from taskmine.runs.service import ready_ranking, segment_of
from taskmine.runs.tasks import TaskFigures, task_figures
from taskmine.spreadsheet import to_csv
from taskmine.store.tables.base import now
from taskmine.store.tables.datasets import Dataset
from taskmine.store.tables.insights import Insight
from taskmine.store.tables.jobs import ACTIVE, Job
from taskmine.store.tables.runs import Run
from taskmine.store.tables.studies import Study
from taskmine.studies.exports import Table, results_table
from taskmine.studies.opening import names_a_file
from taskmine.studies.results import Results, results_of
from taskmine.web.paging import Paging
from taskmine.web.steps import Excerpt
from taskmine.web.templating import STATIC, render_text

TASKS_WITH_EXAMPLES = 20
EXAMPLES = 3
MOST_COMPARISONS = 20
STUDY_TABLES: tuple[Table, ...] = ("patterns", "rankings", "differences")
STYLESHEETS = ("base", "components", "sessions", "studies", "insights")


@dataclass(frozen=True)
class Contents:
    run: Run
    trends: list[Asked]
    flow: Asked
    groups: Asked
    comparisons: list[Asked]  # Oldest first.
    studies: Sequence[Study]

    @property
    def waiting_for(self) -> Job | None:
        """The last of the jobs that the report still needs."""
        jobs = [each.job for each in (*self.trends, self.flow, self.groups, *self.comparisons)]
        return max((job for job in jobs if job.active), key=lambda job: job.id, default=None)


def gather(db: Session, run: Run) -> Contents:
    """Ask for whatever has not been worked out yet."""
    answerable = comparisons_of(run).where(Insight.job.has(Job.status.in_(("done", *ACTIVE))))
    latest = db.scalars(answerable.limit(MOST_COMPARISONS)).all()
    return Contents(
        run,
        trends=[service.ask_trends(db, run, axis) for axis in service.axes_of(run)],
        flow=service.ask_flow(db, run),
        groups=service.ask_groups(db, run),
        comparisons=[service.up_to_date(db, insight) for insight in reversed(latest)],
        studies=db.scalars(select(Study).filter_by(run_id=run.id).order_by(Study.id)).all(),
    )


def render_report(db: Session, contents: Contents, *, ids: bool) -> str:
    run, tasks = contents.run, contents.flow.tasks
    figures = [task_figures(db, entry) for entry in tasks]
    stand_ins = {} if ids else _stand_ins(db, contents)
    html = render_text(
        "insights/report.html",
        **DRAWING,
        title="Task report" if names_a_file(run.dataset) and not ids else run.dataset.name,
        contents=contents,
        run=run,
        ranking=ready_ranking(run, "tasks"),
        segment=segment_of(run),
        tasks=tasks,
        figures=figures,
        tasks_csv=_tasks_csv(tasks, figures),
        examples=[(entry, _examples(db, entry, ids)) for entry in tasks[:TASKS_WITH_EXAMPLES]],
        comparisons=[each for each in contents.comparisons if each.ready and (ids or _hides_people(each))],
        studies=[each for study in contents.studies if (each := _study(db, study))],
        command=command_of(run, run.dataset.report.get("files", []) if ids else []),
        recipe=Recipe(**run.recipe).to_json() if any(run.recipe.values()) else None,
        csv_of=lambda asked, name: to_csv(table_of(asked, name)),
        data_address=lambda csv: _data_address(_replaced(csv, stand_ins)),
        style=Markup("\n".join((STATIC / "css" / f"{name}.css").read_text("utf-8") for name in STYLESHEETS)),
        made=now(),
        version=version("taskmine"),
        ids=ids,
    )
    return _replaced(html, {str(escape(name)): words for name, words in stand_ins.items()})


def command_of(run: Run, files: Sequence[str]) -> str:
    """The command that mines the same task list. The import's own recipe comes before the run's."""
    reading = ReadingOptions(**run.dataset.options).then(Recipe(**run.recipe))
    mining = MiningOptions(**ready_ranking(run, "tasks").options)
    return shlex.join(["taskmine", "mine", *(files or ["LOG"]), *_flags(reading), *_flags(mining)])


def _flags(options: Any) -> list[str]:
    flags = []
    for field in fields(options):
        flag, value = "--" + field.name.replace("_", "-"), getattr(options, field.name)
        if value != field.default:
            values = value if isinstance(value, tuple | list) else [value]
            flags += [flag if each is True else f"{flag}={each}" for each in values]
    return flags


def _stand_ins(db: Session, contents: Contents) -> dict[str, str]:
    """Words for dataset names made from files. Titles and answers keep those, even after a renaming."""
    others = [each.insight.other_dataset_id for each in contents.comparisons]
    datasets = [*db.scalars(select(Dataset).where(Dataset.id.in_(others))), contents.run.dataset]
    return {
        name_for(files): "this log" if dataset is contents.run.dataset else f"dataset {dataset.id}"
        for dataset in datasets
        if len(files := dataset.report.get("files", [])) > 1
    }


def _replaced(text: str, stand_ins: dict[str, str]) -> str:
    for name in sorted(stand_ins, key=len, reverse=True):
        text = text.replace(name, stand_ins[name])
    return text


def _hides_people(comparison: Asked) -> bool:
    """A side of one or two users may well be named after them, and was not tested anyway."""
    return bool(min(comparison.answer.a.users, comparison.answer.b.users) >= FEWEST_USERS)


def _examples(db: Session, entry: Entry, ids: bool) -> list[tuple[str, Excerpt]]:
    labelled = []
    drawn = examples(db, entry, View(), Paging(0, EXAMPLES))
    for number, row in enumerate(rows_of(entry, drawn, "random"), 1):
        session = row.example.session
        label = " · ".join(filter(None, (session.id, session.user))) if ids else f"Example {number}"
        labelled.append((label, row.excerpt))
    return labelled


def _study(db: Session, study: Study) -> tuple[Study, Results, dict[str, str]] | None:
    """Real ratings only, and never who gave them."""
    results = results_of(db, study)
    if not results.evaluation.ratings:
        return None
    return study, results, {name: to_csv(results_table(results, name)) for name in STUDY_TABLES}


def _tasks_csv(tasks: Sequence[Entry], figures: Sequence[TaskFigures]) -> str:
    columns = ("rank", "name", "operations", *(field.name for field in fields(TaskFigures)))
    rows = [
        (entry.pattern.rank, entry.name, "|".join(entry.pattern.operations), *vars(each).values())
        for entry, each in zip(tasks, figures, strict=True)
    ]
    return to_csv(table(columns, rows))


def _data_address(csv: str) -> str:
    return "data:text/csv;charset=utf-8;base64," + b64encode(csv.encode()).decode()
