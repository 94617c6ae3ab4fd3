"""The geometry of the chart of score against rank."""

import math
from dataclasses import dataclass

from taskmine.analysis.cutoff import Level

LEFT, RIGHT, TOP, BOTTOM = 48, 510, 22, 200


@dataclass(frozen=True)
class ScoreChart:
    levels: list[Level]

    def x(self, patterns: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * patterns / self.levels[-1].last_place, 1)

    def y(self, score: float) -> float:
        low, high = min(0, self.levels[-1].score), max(0, self.levels[0].score)
        return round(BOTTOM - (BOTTOM - TOP) * (score - low) / (high - low or 1), 1)

    def steps(self) -> str:
        """An SVG path with a tread for each level."""
        treads = (f"V{self.y(level.score)}H{self.x(level.last_place)}" for level in self.levels)
        return f"M{LEFT} {self.y(self.levels[0].score)}{''.join(treads)}"

    def rank_ticks(self) -> list[int]:
        return [
            1,
            *(int(tick) for tick in _ticks(0, self.levels[-1].last_place) if tick > 1 and tick % 1 == 0),
        ]

    def score_ticks(self) -> list[float]:
        return _ticks(min(0, self.levels[-1].score), max(0, self.levels[0].score))


def _ticks(low: float, high: float) -> list[float]:
    """
    >>> _ticks(0, 394)
    [0, 100, 200, 300]
    """
    least = (high - low or 1) / 6
    power = 10 ** math.floor(math.log10(least))
    pitch = next(power * digit for digit in (1, 2, 5, 10) if power * digit >= least)
    return [step * pitch for step in range(math.ceil(low / pitch), math.floor(high / pitch) + 1)]
