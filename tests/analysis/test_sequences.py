from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from taskmine.analysis import exports, samples
from taskmine.analysis.comparison import compare
from taskmine.analysis.segments import Segment
from taskmine.analysis.sequences import Route, sequences
from taskmine.analysis.usage import Usage
from tests.analysis.planted import usage_of

USAGE = usage_of([[2, 1, 0], [1, 1, 0], [1, 0, 1], [0, 0, 0]], [1, 1, 2, 2], days=range(4), task=list("wxyz"))
NAMES = ["=Crop", "user", "user"]


def test_transitions_fold_repeats_and_stay_within_sessions():
    found, route_of = sequences(USAGE)
    assert [(t.source, t.target, t.count, t.share) for t in found.transitions] == [
        (0, 1, 2, 2 / 3),
        (0, 2, 1, 1 / 3),
    ]
    assert (found.routes, route_of.tolist()) == ((Route(tasks=(0, 1), sessions=2),), [0, 0, -1, -1])


def test_tasks_in_random_order_have_no_lift():
    rng = np.random.default_rng(0)
    usage = usage_of([[20, 0, 0, 0]] * 2000)
    tasks = rng.choice(4, 40_000, p=[0.5, 0.2, 0.2, 0.1]).astype(np.int32)
    found, _ = sequences(Usage(usage.log, usage.tasks, usage.occurrences._replace(task=tasks)))
    assert [t.lift for t in found.transitions] == pytest.approx([1] * 12, abs=0.1)


def exported(table, format, usage=USAGE, names=NAMES):
    content = b"".join(exports.export(usage, names, table, format))
    return (pl.read_csv if format == "csv" else pl.read_parquet)(content)


@pytest.mark.parametrize(("format", "crop"), [("csv", "'=Crop"), ("parquet", "=Crop")])
def test_the_event_log_gains_task_and_occurrence_columns(format, crop, monkeypatch):
    monkeypatch.setattr(exports, "CELLS_PER_PIECE", 30)
    events = exported("events", format)
    assert events.columns == ["session", "user", "time", "operation", "task", "occurrence", "task (2)"]
    assert events["operation"].to_list() == [name for session in USAGE.log for name in session]
    assert events["task"].to_list()[:11] == [None, *[crop] * 6, *["user"] * 3, None]
    assert events["occurrence"].to_list()[:12] == [None, 1, 1, 1, 2, 2, 2, 3, 3, 3, None, 4]


def test_the_session_table_counts_each_task_and_spells_out_the_sequence(monkeypatch):
    monkeypatch.setattr(exports, "CELLS_PER_PIECE", 30)
    table = exported("sessions", "parquet")
    assert table.select("=Crop", "user (2)", "user (3)").rows() == [
        (2, 1, 0),
        (1, 1, 0),
        (1, 0, 1),
        (0, 0, 0),
    ]
    assert table["tasks"].to_list() == ["=Crop → user", "=Crop → user", "=Crop → user (2)", None]


def test_a_log_without_tasks_still_exports():
    usage = usage_of(np.zeros((2, 0)))
    assert sequences(usage)[0].transitions == ()
    assert exported("events", "csv", usage, []).height == exported("sessions", "csv", usage, []).height == 2


def test_working_in_pieces_changes_no_answer(monkeypatch):
    rng = np.random.default_rng(0)
    usage = usage_of(rng.poisson(0.7, (200, 3)), rng.integers(30, size=200), days=range(200))

    def answers():
        fresh = replace(usage)
        flow, route_of = sequences(fresh)
        behind = samples.sampled(
            samples.by_part(fresh, route_of), samples.by_transition(fresh, flow.transitions)
        )
        rows = compare(fresh, Segment(first=3)).tasks
        figures = [round(value, 9) for row in rows for value in (row.rate_a, row.rate_b, row.low, row.high)]
        tables = [exported(table, "parquet", fresh).rows() for table in ("sessions", "events")]
        return flow, route_of.tolist(), sorted(behind.rows()), figures, tables

    whole = answers()
    monkeypatch.setattr("taskmine.analysis.usage.SESSIONS_PER_PIECE", 7)
    monkeypatch.setattr("taskmine.analysis.contrast.USERS_PER_BLOCK", 4)
    assert answers() == whole
