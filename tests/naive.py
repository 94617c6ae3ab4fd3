"""Slow, obvious twins of the cohesion ranking, straight from the definitions. They share no code with it."""

from itertools import combinations
from statistics import median


def stretches(session, members):
    """Every stretch that holds all the members, as (outliers, start, stop)."""
    for start in range(len(session)):
        seen, outliers = set(), 0
        for stop, operation in enumerate(session[start:], start + 1):
            if operation in members:
                seen.add(operation)
            else:
                outliers += 1
            if len(seen) == len(members):
                yield outliers, start, stop


def outliers(session, members):
    return min(stretches(session, members))[0]


def windows(session, members):
    fewest = outliers(session, members)
    best = [(start, stop) for count, start, stop in stretches(session, members) if count == fewest]
    longest = max(stop - start for start, stop in best)
    return [(start, stop) for start, stop in best if stop - start == longest]


def frequent_itemsets(sessions, threshold, min_size, max_size):
    """Each frequent itemset, with its supporting sessions."""
    holders = {}
    for session in sessions:
        for size in range(min_size, max_size + 1):
            for members in combinations(sorted(set(session)), size):
                holders.setdefault(members, []).append(session)
    return {members: held for members, held in holders.items() if len(held) >= threshold}


def ranking(sessions, threshold, min_size=3, max_size=10, min_score=None, top=None):
    """Rows of (rank, operations, score, support)."""
    scored = [
        (members, len(members) - median(outliers(session, members) for session in held), len(held))
        for members, held in frequent_itemsets(sessions, threshold, min_size, max_size).items()
    ]
    scored.sort(key=lambda row: (-row[1], -row[2], row[0]))
    scores = [score for _, score, _ in scored]
    rows = [(scores.index(score) + 1, members, score, support) for members, score, support in scored]
    return [
        row for row in rows if (min_score is None or row[2] >= min_score) and (top is None or row[0] <= top)
    ]
