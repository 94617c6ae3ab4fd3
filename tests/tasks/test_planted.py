"""The task list against logs whose tasks are known."""

import random
from dataclasses import replace
from string import ascii_lowercase

import pytest

import taskmine
from benchmarks.planted import HEARTBEAT, SHAPES, plant, shuffled
from benchmarks.tasks import different, found_exactly, labelled_logs, listed, mean_best_jaccard, visual_studio


def planted(shape):
    return plant(replace(SHAPES[shape], sessions=min(SHAPES[shape].sessions, 3_000)), seed=7)


@pytest.mark.parametrize("shape", SHAPES)
def test_planted_tasks_are_found_exactly_and_little_else(shape):
    log, truth = planted(shape)
    found = listed(log)
    assert found_exactly(found, truth) >= 0.95
    assert len(found) <= 1.25 * len(truth)


@pytest.mark.parametrize("shape", ["the paper's", "few sessions", "one task a session", "one stream"])
def test_a_shuffled_log_has_no_tasks_and_says_why(shape):
    result = taskmine.mine(shuffled(planted(shape).log, seed=7))
    assert list(result.patterns) == []
    assert "by chance" in result.notes[0]


def test_the_same_log_gives_the_same_list():
    assert taskmine.mine(planted("optional steps").log) == taskmine.mine(planted("optional steps").log)


def test_a_heartbeat_is_set_aside_and_can_be_put_back():
    log, _ = planted("a heartbeat")
    assert taskmine.mine(log).background == (HEARTBEAT,)
    kept = taskmine.mine(log, keep=[HEARTBEAT])
    assert kept.background == ()
    assert any(HEARTBEAT in task.operations for task in kept.patterns)


@pytest.mark.shared_data
def test_the_labelled_tasks_are_the_first_three(shared):
    logs, truth = labelled_logs()
    assert sorted(map(len, truth)) == [13, 29, 35]
    for log in logs.values():
        assert mean_best_jaccard(listed(log), truth) >= 0.95


@pytest.mark.shared_data
@pytest.mark.parametrize("drop", [(), ("View.OnChange*",)])
def test_the_real_logs_first_tasks_differ(shared, drop):
    assert different(listed(visual_studio(*drop))) >= 15


@pytest.mark.parametrize("seed", range(6))
def test_two_long_routines_in_one_stream_are_told_apart(seed):
    rng = random.Random(seed)
    first, second = ([f"{form} {field}" for field in ascii_lowercase] for form in ("Claim", "Record"))
    claim = ["Copy", *first[:20], *first[20:22] * 8, *first[22:], "Submit"]
    stream = [name for _ in range(100) for name in rng.choice([claim, ["Copy", *second, "Submit"]])]
    truth = [frozenset(["Copy", "Submit", *steps]) for steps in (first, second)]
    assert found_exactly(listed(taskmine.Log.from_sessions([stream])), truth) == 1
