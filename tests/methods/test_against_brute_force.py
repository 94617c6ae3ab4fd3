import random

import numpy as np
import pytest

from taskmine import Log
from taskmine.demo import photo_editor_log
from taskmine.mining import by_support, evidence, growth, orders
from tests.methods import naive
from tests.methods.logs import mined, random_sessions

each_method = pytest.mark.parametrize("method", naive.METHODS)
FLOORS = {
    "cohesive-itemsets": [0, 0.5, 0.75, 1],
    "episodes": [0, 0.5, 0.75, 1],
    "ordered-cohesion": [-9, 1.5, 2, 3],
}


def check(method, seed):
    sessions, chance = random_sessions(seed), random.Random(-seed)
    threshold = chance.randint(1, (len(sessions) + 1) // 2)
    smallest = chance.randint(1, 3)
    sizes = range(smallest, chance.randint(smallest, 4) + 1)
    given = {"min_ratio": chance.choice([None, None, 0.3, 0.6, 1])} if method in naive.RATIOS else {}
    if seed % 4:
        given |= {"top": chance.choice([1, 3, 25]), "min_score": chance.choice(FLOORS.get(method, [0, 2.5]))}
    bounds = {"min_support": threshold / len(sessions), "min_size": sizes[0], "max_size": sizes[-1]}

    found = mined(sessions, method=method, all=not seed % 4, **bounds, **given)

    assert found == naive.ranking(method, sessions, threshold, sizes, **given), f"seed {seed}"
    return len(found)


@each_method
def test_the_ranking_is_that_of_the_twin(method):
    assert sum(check(method, seed) > 0 for seed in range(100)) > 50


@pytest.mark.slow
@each_method
def test_the_ranking_is_that_of_the_twin_on_many_more_logs(method):
    assert sum(check(method, seed) > 0 for seed in range(100, 1_100)) > 500


@each_method
def test_batches_and_memory_limits_change_nothing(method, monkeypatch):
    monkeypatch.setattr(growth, "BATCH", 1)
    monkeypatch.setattr(orders, "BATCH", 2)
    monkeypatch.setattr(by_support, "KEPT_WINDOWS", 10)
    monkeypatch.setattr(by_support, "KEPT_PER_EVENT", 0)
    assert sum(check(method, seed) > 0 for seed in range(2_000, 2_040)) > 15


@each_method
def test_the_evidence_is_that_of_the_twin(method):
    supported = 0
    for seed in range(150):
        sessions, chance = random_sessions(seed), random.Random(seed)
        log = Log.from_sessions(sessions)
        draw = chance.choices if method == "ngrams" else chance.sample
        pattern = tuple(draw(log.operations, k=chance.randint(1, min(3, len(log.operations)))))
        min_ratio = chance.choice([None, 0.6])
        counts = naive.counts_of(method, sessions, pattern, min_ratio)

        support = evidence.supporting(log, pattern, method, min_ratio)

        assert dict(zip(support.sessions, support.outliers, strict=True)) == counts
        for session in sessions:
            events, members = ([log.code_of[name] for name in names] for names in (session, pattern))
            assert evidence.windows(events, members, method) == (
                naive.evidence(method, session, pattern) or (0, [])
            )
        if counts:
            supported += 1
            score = evidence.score(method, len(pattern), np.bincount(support.outliers))
            assert score == naive.score(method, len(pattern), list(counts.values()))
    assert supported > 80


@pytest.mark.slow
@each_method
def test_pruning_loses_nothing_on_a_log_too_large_for_the_twin(method):
    sessions = list(photo_editor_log(sessions=600, seed=5))
    options = {"method": method, "min_support": "8%", "max_size": 5}

    top, everything = mined(sessions, top=30, min_score=-99, **options), mined(sessions, all=True, **options)

    assert len(top) < len(everything)
    assert top == [row for row in everything if row[0] <= 30]
