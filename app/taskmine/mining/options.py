"""What to mine."""

from dataclasses import dataclass

from taskmine.mining.methods import DEFAULT_METHOD, METHODS
from taskmine.options import option


@dataclass(frozen=True, kw_only=True)
class MiningOptions:
    """An option left as None takes the method's own default."""

    method: str = option(DEFAULT_METHOD, "How to find and rank patterns.", choices=tuple(METHODS))
    min_support: str | float | None = option(
        None, "The share of sessions that must hold a pattern: 5% or 0.05. Unset, it adapts.", metavar="SHARE"
    )
    min_size: int | None = option(None, "The fewest operations in a pattern (cohesion: 3).", metavar="N")
    max_size: int | None = option(None, "The most operations in a pattern (cohesion: 10).", metavar="N")
    min_score: float | None = option(None, "The lowest score to list (cohesion: 2).", metavar="X")
    top: int | None = option(None, "List patterns up to this rank, with ties (cohesion: 200).", metavar="N")
    all: bool = option(False, "List every frequent pattern, with no score floor and no top.")
    min_ratio: float | None = option(
        None, "Cohesive itemsets and episodes: count only sessions whose own ratio reaches this.", metavar="R"
    )
    keep: tuple[str, ...] = option((), "Task list: never treat this operation as background.", metavar="NAME")
    budget: float = option(30.0, "Stop searching after this many seconds, and say how far it got.", metavar="S")
