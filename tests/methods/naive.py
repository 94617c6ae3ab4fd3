"""Slow, obvious twins of the methods. They share no code with the product."""

from fractions import Fraction
from itertools import combinations, permutations
from statistics import median

SETS = ("itemsets", "cohesive-itemsets")
RATIOS = ("cohesive-itemsets", "episodes")
METHODS = (*SETS, "sequences", "episodes", "ngrams", "ordered-cohesion")


def holds(method, stretch, pattern):
    if method in SETS:
        return set(pattern) <= set(stretch)
    if method == "ngrams":
        return tuple(stretch) == pattern
    rest = iter(stretch)
    return all(operation in rest for operation in pattern)


def evidence(method, session, pattern):
    """The session's outliers or extra events, and its windows. None if it does not hold the pattern."""
    if method != "ngrams" and not holds(method, session, pattern):
        return None
    counts = {}
    for start, stop in combinations(range(len(session) + 1), 2):
        stretch = session[start:stop]
        if stretch[0] in pattern and stretch[-1] in pattern and holds(method, stretch, pattern):
            outliers = sum(operation not in pattern for operation in stretch)
            counts[start, stop] = outliers if method == "ordered-cohesion" else len(stretch) - len(pattern)
    if not counts:
        return None
    fewest = min(counts.values())
    best = [window for window, count in counts.items() if count == fewest]
    longest = max(stop - start for start, stop in best)
    return fewest, [(start, stop) for start, stop in best if stop - start == longest]


def counts_of(method, sessions, pattern, min_ratio=None):
    """The count in each supporting session, by its index."""
    found = {index: evidence(method, session, pattern) for index, session in enumerate(sessions)}
    counts = {index: each[0] for index, each in found.items() if each}
    if method not in RATIOS or not min_ratio:
        return counts
    size, least = len(pattern), Fraction(str(min_ratio))
    return {index: extra for index, extra in counts.items() if Fraction(size, size + extra) >= least}


def score(method, size, counts):
    if method in RATIOS:
        return float(size / Fraction(sum(size + extra for extra in counts), len(counts)))
    return size - median(counts) if method == "ordered-cohesion" else len(counts)


def candidates(method, sessions, size):
    if method == "ngrams":
        return {
            tuple(each[start : start + size]) for each in sessions for start in range(len(each) - size + 1)
        }
    operations = sorted(set().union(*sessions))
    return (combinations if method in SETS else permutations)(operations, size)


def ranking(method, sessions, threshold, sizes, min_score=None, top=None, min_ratio=None):
    """Rows of rank, operations, score and support."""
    rows = []
    for size in sizes:
        for pattern in candidates(method, sessions, size):
            counts = list(counts_of(method, sessions, pattern, min_ratio).values())
            if len(counts) >= threshold:
                rows.append((pattern, score(method, size, counts), len(counts)))
    rows = [row for row in rows if min_score is None or row[1] >= min_score]
    rows.sort(key=lambda row: (-row[1], -row[2], row[0]))
    scores = [row[1] for row in rows]
    ranked = [(scores.index(row[1]) + 1, *row) for row in rows]
    return [row for row in ranked if top is None or row[0] <= top]


def census(sessions, threshold):
    """How many itemsets are frequent, closed and maximal."""
    operations = sorted(set().union(*sessions))
    sets = [frozenset(each) for size in range(len(operations)) for each in combinations(operations, size + 1)]
    supports = {each: sum(each <= set(session) for session in sessions) for each in sets}
    frequent = {each: support for each, support in supports.items() if support >= threshold}
    closed = [a for a in frequent if not any(a < b and frequent[a] == frequent[b] for b in frequent)]
    maximal = [a for a in frequent if not any(a < b for b in frequent)]
    return len(frequent), len(closed), len(maximal)
