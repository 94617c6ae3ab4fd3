"""Where a ranking's score drops. The paper takes the patterns above that place as the likely tasks."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

LEAST_BEND = 0.1  # Of the whole fall. A curve that stays closer to a straight line has no drop to speak of.


@dataclass(frozen=True)
class Level:
    """The patterns that share a rank."""

    rank: int
    score: float
    patterns: int

    @property
    def last_place(self) -> int:
        return self.rank + self.patterns - 1


def suggest_cutoff(levels: Sequence[Level]) -> Level | None:
    """The last level before a cliff that is over half the whole fall or, failing that, before the elbow.

    The elbow is the level that lies furthest below the straight line from the first pattern to the last.

    >>> suggest_cutoff([Level(1, 9, 2), Level(3, 8, 1), Level(4, 2, 5), Level(9, 1, 20)])
    Level(rank=3, score=8, patterns=1)
    """
    if len(levels) < 2:
        return None
    best, last = levels[0], levels[-1]
    fall = best.score - last.score

    def below_the_line(level: Level) -> float:
        return (best.score - level.score) / fall - (level.rank - 1) / (last.last_place - 1)

    above, below = max(pairwise(levels), key=lambda pair: pair[0].score - pair[1].score)
    if above.score - below.score > fall / 2:
        return above
    above, elbow = max(pairwise(levels), key=lambda pair: below_the_line(pair[1]))
    return above if below_the_line(elbow) >= LEAST_BEND else None
