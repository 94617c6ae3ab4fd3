"""Seeded logs, and the ranking as plain rows."""

import random

import taskmine
from taskmine import Log

TABLE_3 = ["AAABBBBBCCCDBBEF", "GHIJABABABABC", "DFXYEBABABACC"]


def cohesion(sessions, **options):
    log = sessions if isinstance(sessions, Log) else Log.from_sessions(sessions)
    return taskmine.mine(log, method="cohesion", **options)


def rows(result):
    return [(pattern.rank, pattern.operations, pattern.score, pattern.support) for pattern in result.patterns]


def random_sessions(seed, count, operations, longest, noise=0.15):
    """Sessions of shuffled tasks, strays and one-off operations, with repeats."""
    rng = random.Random(seed)
    names = [f"op{number}" for number in range(operations)]
    tasks = [rng.sample(names, rng.randint(1, min(operations, 5))) for _ in range(1 + operations // 3)]
    sessions = []
    for _ in range(count):
        session, length = [], rng.randint(1, longest)
        while len(session) < length:
            task = rng.choice(tasks)
            for name in rng.sample(task, len(task)):
                session += [name] * rng.choice([1, 1, 1, 2, 4])
                if rng.random() < noise:
                    session += [rng.choice(names)] * rng.choice([1, 1, 3])
        if rng.random() < 0.5:
            session.insert(rng.randrange(length), f"rare{rng.randrange(50)}")
        sessions.append(session[:length])
    return sessions
