"""What an entry says, and the awkward logs."""

import random
from collections import Counter
from statistics import median

import numpy as np
import pytest

from taskmine import Log, mine
from taskmine.mining import tasks
from tests import naive

CROP = ("Crop", "Open", "Size")
NOISE = [f"Tool {letter}{other}" for letter in "abcdef" for other in "abcdefghij"]


def sessions_with(perform, count=300, seed=0):
    """One performance in each session, amid noise."""
    rng = random.Random(seed)
    return [[*rng.choices(NOISE, k=4), *perform(rng), *rng.choices(NOISE, k=4)] for _ in range(count)]


def crop(rng):
    return rng.sample(CROP, 3)


def crop_and_sometimes_rotate(rng):
    steps = [*CROP, *["Rotate"] * (rng.random() < 0.3)]
    return rng.sample(steps, len(steps))


def test_an_entrys_figures_are_those_of_its_occurrences():
    sessions = sessions_with(crop_and_sometimes_rotate)
    log = Log.from_sessions(sessions)
    result = mine(log)
    [task] = result.patterns
    assert (task.operations, task.optional) == (CROP, ("Rotate",))
    assert task.occurrences == task.sessions == task.support == len(result.occurrences.start) == 300
    counts = Counter(name for session in sessions for name in session)
    assert (
        task.share == result.explained == pytest.approx((900 + counts["Rotate"]) / counts.total(), abs=0.002)
    )
    assert task.cohesion == 3 - median(naive.outliers(session, CROP) for session in sessions)
    assert task.lift > 10 and not task.tentative and task.users is None


def test_locating_the_tasks_again_gives_their_occurrences():
    log = Log.from_sessions(sessions_with(crop_and_sometimes_rotate))
    result = mine(log)
    again = tasks.locate(log, result.patterns)
    assert all(map(np.array_equal, again, result.occurrences))


def test_repeats_and_an_outlier_leave_an_occurrence_whole():
    known = mine(Log.from_sessions(sessions_with(crop))).patterns
    found = tasks.locate(Log.from_sessions([["Zoom", "Size", "Size", "Undo", "Open", "Crop", "Quit"]]), known)
    assert (found.start.tolist(), found.stop.tolist()) == ([1], [6])


def test_a_small_log_gets_a_tentative_entry():
    result = mine(Log.from_sessions(sessions_with(crop, count=8)))
    assert [(task.operations, task.tentative) for task in result.patterns] == [(CROP, True)]


def test_many_short_sessions_need_only_a_count():
    rng = random.Random(0)
    pages = [f"/{a}{b}{c}" for a in "abcdefghijklmn" for b in "abcdefghijklmn" for c in "abcdefghijklmn"]
    sessions = [rng.choices(pages, k=3) for _ in range(20_000)] + [crop(rng) for _ in range(15)]
    assert [task.operations for task in mine(Log.from_sessions(sessions)).patterns] == [CROP]


def test_what_a_markov_chain_explains_is_labelled_a_habit_and_a_free_order_is_not():
    rng = random.Random(0)
    successors = {name: rng.sample(NOISE, 3) for name in NOISE}
    walk = [NOISE[0]]
    while len(walk) < 30_000:
        walk.append(rng.choices(successors[walk[-1]], [6, 3, 1])[0])
    entries = mine(Log.from_sessions([walk[start : start + 30] for start in range(0, 30_000, 30)])).patterns
    assert sum(task.habit for task in entries) >= 0.9 * len(entries) > 0
    [task] = mine(Log.from_sessions(sessions_with(lambda rng: rng.sample("ABCDEF", 6)))).patterns
    assert not task.habit


def test_names_with_ids_and_sorted_sessions_are_pointed_out():
    rng = random.Random(0)
    with_ids = [["Search", f"/item/{rng.randrange(500)}", "Buy"] for _ in range(400)]
    assert any("/item/*" in note for note in mine(Log.from_sessions(with_ids)).notes)
    in_order = [sorted(rng.sample(NOISE, 8)) for _ in range(400)]
    assert any("real order seems lost" in note for note in mine(Log.from_sessions(in_order)).notes)


@pytest.mark.parametrize(
    ("sessions", "reason"),
    [([], "no events"), (["AAA", "B"], "No session holds two"), (["ABC", "DEF"], "too small")],
)
def test_an_empty_list_says_why(sessions, reason):
    result = mine(Log.from_sessions(sessions))
    assert list(result.patterns) == []
    assert reason in result.notes[0]


def test_the_rankings_limits_apply_only_when_given():
    log = Log.from_sessions(sessions_with(lambda rng: rng.sample("ABCDEFGHIJKL", 12)))
    assert [len(task.operations) for task in mine(log).patterns] == [12]
    limited = mine(log, max_size=10)
    assert list(limited.patterns) == []
    assert "leave out every task" in limited.notes[0]


def test_a_spent_budget_is_reported():
    result = mine(Log.from_sessions(sessions_with(crop, count=5_000)), budget=0.001)
    assert not result.complete
    assert "--budget" in result.notes[0]


@pytest.mark.parametrize(
    ("operations", "reason"),
    [
        (CROP, "It is listed, at rank 1"),
        (CROP[:2], "part of the task at rank 1"),
        (NOISE[:4], "too seldom"),
        (("Crop", "Print"), "no operation named 'Print'"),
    ],
)
def test_a_typed_set_is_told_why_it_is_not_listed(operations, reason):
    log = Log.from_sessions(sessions_with(crop))
    assert reason in tasks.explain(log, mine(log), operations).reason
