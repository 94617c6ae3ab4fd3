import random
import shlex

import polars as pl

from taskmine.log import Log
from taskmine.reading.hints import find_hints
from taskmine.recipe import Recipe
from tests.reading.helpers import report


def hints_for(change=lambda number, events: events):
    """The hints for an ordinary log, after `change` has had each session's (name, second) pairs."""
    rng = random.Random(3)
    rows = []
    for number in range(60):
        events = [(f"Tool{rng.randrange(25)}", second) for second in sorted(rng.sample(range(600), 12))]
        rows += [(number, name, 1_772_359_200 + second) for name, second in change(number, events)]
    reading = report(pl.DataFrame(rows, ["session", "event", "time"], orient="row"))
    return {hint.kind: hint for hint in reading.hints}, reading.log


def test_an_ordinary_log_gets_none():
    assert hints_for()[0] == {}


def test_a_steady_beat_comes_with_the_option_that_drops_it():
    hints, log = hints_for(
        lambda _, events: events + [("it's *on*", second) for second in range(0, 600, 120)]
    )
    hint = hints.pop("heartbeat")
    assert "every 120 s" in hint.message and not hints
    assert shlex.split(hint.option) == ["--drop", *hint.drop]
    assert set(log.operations) - set(Recipe(drop=hint.drop).apply(log).operations) == {"it's *on*"}


def test_one_action_logged_twice_is_told_from_two_steps_in_a_row():
    def pair(pause):
        return lambda _, events: [*events, ("Save", 700), ("Saved", 700 + pause)]

    assert hints_for(pair(0))[0]["together"].drop == ("Saved",)
    assert hints_for(pair(9))[0] == {}


def test_merging_ids_takes_in_no_other_page():
    hints, log = hints_for(lambda number, events: [*events, (f"/item/{number}", 700), ("/item/new", 800)])
    merged = Recipe(rename=hints["ids"].rename).apply(log)
    assert [name for name in merged.operations if "item" in name] == ["/item/:id", "/item/new"]


def test_a_rare_spelling_is_merged_into_the_usual_one():
    hints, _ = hints_for(lambda number, events: [*events, ("Save As" if number else "save_as", 700)])
    assert hints["spelling"].rename == ("save_as=Save As",)


def test_giant_sessions_ties_and_sorted_sessions():
    assert "'7'" in hints_for(lambda number, events: events * (100 if number == 7 else 1))[0]["giant"].message
    assert set(hints_for(lambda _, events: [(name, 0) for name, _ in events])[0]) == {"ties"}
    assert set(hints_for(lambda _, events: [(name, 0) for name, _ in sorted(events)])[0]) == {
        "ties",
        "sorted",
    }


def test_the_steps_of_a_fixed_routine_are_not_taken_for_one_action():
    log = Log.from_sessions([["Sign in", "Search", "Open", "Buy"]] * 50)
    assert [hint for hint in find_hints(log, has_session_ids=True) if hint.kind == "together"] == []
