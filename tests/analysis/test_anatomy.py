from dataclasses import replace

import numpy as np

from taskmine import Log
from taskmine.analysis.anatomy import Interruption, Neighbour, Order, anatomy
from taskmine.mining.tasks.model import Occurrences
from taskmine.runs.diagram import lay_out


def described(sessions, steps):
    """Each word is an occurrence: of task 0 if it is in capitals, else of task 1."""
    log = Log.from_sessions([session.replace(" ", "") for session in sessions])
    log = replace(log, times=np.arange(len(log.events)) * 1_000_000)
    words = " ".join(sessions).split()
    stops = np.cumsum([len(word) for word in words])
    tasks = np.array([not word[0].isupper() for word in words], np.int32)
    occurrences = Occurrences(tasks, stops - [len(word) for word in words], stops)
    return anatomy(log, occurrences, np.flatnonzero(tasks == 0), steps, ())


def test_the_papers_version_task_has_its_partial_order():
    # Open, Copy, New, Paste: Open before Copy before Paste, and New before Paste.
    found = described(["OCNP", "NOCP", "OCNP", "ONCP"], "CNOP")
    assert {each.first + each.then for each in found.precedences} == {"OC", "CP", "NP"}
    assert [sorted(stage) for stage in found.stages] == [["N", "O"], ["C"], ["P"]]
    assert found.orders[0] == Order(list("OCNP"), 0.5)


def test_repeats_duration_interruptions_and_neighbours():
    found = described(["xy ABB xy", "AuuB", "BA", "xy AB"], "AB")
    assert [(each.operation, each.share, each.mean) for each in found.repeats] == [("B", 0.25, 1.25)]
    assert found.seconds[1] == 1.5
    assert found.interruptions == [Interruption("u", 0.25)]
    assert (found.before, found.after) == ([Neighbour(1, 0.5)], [Neighbour(1, 0.25)])
    assert found.precedences == []


def test_arrows_point_down_the_diagram():
    found = described(["ABC"] * 3, "ABC")
    diagram = lay_out({"stages": found.stages, "precedences": [vars(each) for each in found.precedences]})
    assert [box.name for box in sorted(diagram.boxes, key=lambda box: box.y)] == list("ABC")
    assert len(diagram.arrows) == 2
