"""Seeded logs, and a result as plain rows."""

import random

import taskmine


def random_sessions(seed):
    """A few sessions over a few operations, with a routine, repeats and noise mixed in at varying rates."""
    chance = random.Random(seed)
    operations = "ABCDEF"[: chance.randint(2, 6)]
    routine = chance.sample(operations, chance.randint(2, min(4, len(operations))))
    weights = [chance.random() ** 2 + 0.05 for _ in operations]
    sessions = []
    for _ in range(chance.choice([1, 2, 5, 8, 12])):
        session = []
        for _ in range(chance.randint(1, 6)):
            if chance.random() < 0.25:
                session += routine
            else:
                session += chance.choices(operations, weights) * chance.choice([1, 1, 1, 2, 5])
        sessions.append(session)
    return sessions


def mined(sessions, **options):
    result = taskmine.mine(taskmine.Log.from_sessions(sessions), **options)
    assert result.complete
    return [(each.rank, each.operations, each.score, each.support) for each in result.patterns]
