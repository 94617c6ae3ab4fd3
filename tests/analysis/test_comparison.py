from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from taskmine.analysis.comparison import compare
from taskmine.analysis.segments import Segment
from taskmine.errors import InputError, LimitError
from tests.analysis.planted import compare_by, population, steps, usage_of

A = Segment(attribute="side", values=("a",))


def by_task(comparison):
    return {row.task: row for row in comparison.tasks}


def test_rates_count_every_user_once_and_sessions_count_sessions():
    usage = usage_of([[1]] * 8 + [[0], [0], [1]], [0] * 8 + [1, 2, 3], side=["a"] * 9 + ["b"] * 2)
    comparison = compare(usage, A)
    (row,) = comparison.tasks
    assert (row.rate_a, row.rate_b, row.sessions_a, row.sessions_b) == (0.5, 0.5, 8, 1)
    assert (comparison.a.users, comparison.a.sessions, comparison.b.name) == (2, 9, "all other sessions")


def test_two_users_are_too_few_however_many_sessions_they_have():
    usage = usage_of([[1]] * 500 + [[0]] * 500, [0] * 500 + [1] * 500, side=["a"] * 500 + ["b"] * 500)
    comparison = compare(usage, A)
    assert (comparison.tasks[0].verdict, comparison.tasks[0].low) == ("untested", None)
    assert "too few" in comparison.notes[0]


@pytest.mark.parametrize("users", [None, [7] * 200])
def test_without_several_users_sessions_are_the_units_and_it_says_so(users):
    usage = usage_of([[1]] * 80 + [[0]] * 120, users, side=["a"] * 100 + ["b"] * 100)
    comparison = compare(usage, A)
    assert comparison.unit == "session" and comparison.tasks[0].differs
    assert "each session counts as independent" in comparison.notes[0]


def test_early_against_late_shows_change_and_not_who_stays():
    rng = np.random.default_rng(0)
    user = np.r_[np.repeat(np.arange(100), 8), np.arange(100, 400)]
    early = np.r_[np.tile(np.arange(8) < 2, 100), [True] * 300]
    chance = np.full((len(user), 5), 0.3)
    chance[:, 0] = np.where(user >= 100, 0.9, 0.2)  # What those who leave do.
    chance[:, 1] = np.where(early, 0.6, 0.2)
    usage = usage_of(rng.random(chance.shape) < chance, user, rng.poisson(8, len(user)))
    comparison = compare(usage, Segment(first=2))
    assert [row.task for row in comparison.tasks if row.differs] == [1]
    assert (comparison.a.users, comparison.b.name) == (100, "their later sessions")
    assert "leaves out 300" in comparison.notes[0]


@pytest.mark.parametrize("named", [True, False], ids=["by operation", "by an attribute derived from it"])
def test_the_operation_that_defines_success_does_not_explain_it(named):
    rng = np.random.default_rng(0)
    user, means = population(rng, users=400)
    published = rng.random(len(user)) < 0.3
    means[:, 4] *= np.where(published, 4, 1)
    counts = rng.poisson(means)
    counts[:, 0] = published
    usage = usage_of(counts, user, 3 + rng.poisson(6, len(user)), published=published)
    publish = steps(0)[-1]
    usage.log.events[usage.log.offsets[:-1]] = 1  # The task's other steps also happen elsewhere.
    usage.log.events[usage.log.offsets[:-1] + 1] = 2
    comparison = compare(usage, Segment(contains=(publish,))) if named else compare_by(usage, "Published")[0]
    assert [row.task for row in comparison.tasks if row.differs] == [4]
    assert by_task(comparison)[0].verdict == "defines"
    assert publish in comparison.notes[-1]


def test_a_variant_that_needs_the_defining_operation_does_not_make_its_task_differ():
    usage = usage_of([[1, 0], [0, 1], [0, 0], [1, 1]] * 40, range(160))
    as_one = usage.occurrences._replace(task=np.zeros_like(usage.occurrences.task))
    comparison = compare(
        replace(usage, tasks=usage.tasks[:1], occurrences=as_one), Segment(contains=("t01a",))
    )
    (row,) = comparison.tasks
    assert (row.sessions_a, row.sessions_b, row.differs) == (40, 40, False)


def test_a_task_wholly_on_one_side_is_a_finding():
    usage = usage_of([[1, 1]] * 30 + [[0, 1]] * 30, range(60), side=["a"] * 30 + ["b"] * 30)
    assert [row.verdict for row in compare(usage, A).tasks] == ["differs", "unclear"]


def test_unless_the_attribute_is_named_after_one_of_its_steps():
    usage = usage_of([[1]] * 30 + [[0]] * 30, range(60), published=["yes"] * 30 + ["no"] * 30)
    operations = ("Browse", "File.Preview", "File.Publish", "File.Title")
    task = replace(usage.tasks[0], operations=operations[1:])
    usage = replace(usage, log=replace(usage.log, operations=operations), tasks=[task])
    assert compare_by(usage, "published")[0].tasks[0].verdict == "defines"


def test_each_of_several_values_meets_the_others_and_sessions_without_one_stay_out():
    usage = usage_of([[1]] * 20 + [[0]] * 45, range(65), side=["a"] * 20 + ["b", "c"] * 20 + [None] * 5)
    comparisons = compare_by(usage, "side")
    assert [(c.a.name, c.b.sessions) for c in comparisons] == [(f"side is {value}", 40) for value in "abc"]
    assert comparisons[0].tasks[0].differs


def test_sessions_in_both_segments_never_count_twice():
    usage = usage_of([[1]] * 9, range(9), side=list("aaabbbccc"))
    within = compare(usage, A, Segment())
    crossing = compare(usage, replace(A, values=("a", "b")), replace(A, values=("b", "c")))
    assert (within.a.sessions, within.b.sessions, crossing.a.sessions, crossing.b.sessions) == (3, 6, 3, 3)
    with pytest.raises(InputError, match="same sessions"):
        compare(usage, A, A)


def test_sessions_with_no_user_count_one_by_one():
    usage = usage_of([[1]] * 6, side=list("aaabbb"))
    usage = replace(usage, log=replace(usage.log, users=pl.Series(["x", "x", None, None, None, "y"])))
    comparison = compare(usage, A)
    assert (comparison.a.users, comparison.b.users) == (2, 3)


def test_an_empty_task_list_compares_to_nothing():
    assert compare(usage_of(np.zeros((8, 0)), range(8), side=list("aaaabbbb")), A).tasks == ()


def test_attributes_that_cannot_be_compared_say_why():
    usage = usage_of([[1]] * 60, same=["x"] * 60, id=range(60))
    with pytest.raises(InputError, match="only the value 'x'"):
        compare_by(usage, "same")
    with pytest.raises(LimitError, match="60 values"):
        compare_by(usage, "id")
    with pytest.raises(InputError, match="Its attributes: same, id"):
        compare_by(usage, "plan")
    with pytest.raises(InputError, match="holds no session"):
        compare(usage, Segment(attribute="same", values=("y",)))
