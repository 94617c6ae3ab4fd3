"""What to mine."""

import math
from dataclasses import dataclass
from numbers import Integral, Real

from taskmine.errors import InputError
from taskmine.mining.methods import DEFAULT_METHOD, METHODS
from taskmine.mining.support import parse_share
from taskmine.options import option

LARGEST_SIZE = 1_000
LARGEST_TOP = 1_000_000
LARGEST_SCORE = 10**12
LONGEST_BUDGET = 86_400


@dataclass(frozen=True, kw_only=True)
class Bounds:
    """Which patterns to list, once a method's defaults have filled in what the user left unset."""

    min_size: int
    max_size: int
    min_score: float = -math.inf
    top: int | None  # None lists everything.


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
    budget: float = option(
        30.0, "Stop searching after this many seconds, and say how far it got.", metavar="S"
    )

    def __post_init__(self) -> None:
        if not isinstance(self.method, str) or self.method not in METHODS:
            raise InputError(f"--method takes one of {', '.join(METHODS)}, not {self.method!r:.40}.")
        if self.min_support is not None:
            parse_share(self.min_support)
        self._check_number("min_size", 1, LARGEST_SIZE, whole=True)
        self._check_number("max_size", 1, LARGEST_SIZE, whole=True)
        self._check_number("top", 1, LARGEST_TOP, whole=True)
        self._check_number("min_score", -LARGEST_SCORE, LARGEST_SCORE)
        self._check_number("min_ratio", 0, 1)
        self._check_number("budget", 0.001, LONGEST_BUDGET, optional=False)
        if self.min_size and self.max_size and self.min_size > self.max_size:
            raise InputError(f"--min-size {self.min_size} is more than --max-size {self.max_size}.")
        if not isinstance(self.all, bool):
            raise InputError(f"--all is either true or false, not {self.all!r:.40}.")
        keep = (self.keep,) if isinstance(self.keep, str) else self.keep
        if not isinstance(keep, tuple | list) or any(not isinstance(name, str) for name in keep):
            raise InputError("--keep takes operation names, as text.")
        object.__setattr__(self, "keep", tuple(keep))

    def bounds(self) -> Bounds:
        """A default size gives way to a given one, so `--max-size 2` alone is no contradiction."""
        defaults = METHODS[self.method]
        min_size = self.min_size or min(defaults.min_size, self.max_size or LARGEST_SIZE)
        max_size = self.max_size or max(defaults.max_size, min_size)
        if self.all:
            return Bounds(min_size=min_size, max_size=max_size, top=None)
        min_score = defaults.min_score if self.min_score is None else self.min_score
        return Bounds(min_size=min_size, max_size=max_size, min_score=min_score, top=self.top or defaults.top)

    def _check_number(
        self, name: str, least: float, most: float, *, whole: bool = False, optional: bool = True
    ) -> None:
        value = getattr(self, name)
        if value is None and optional:
            return
        is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
        if not (is_number and least <= value <= most):
            flag, kind = "--" + name.replace("_", "-"), "a whole number" if whole else "a number"
            raise InputError(f"{flag} takes {kind} from {least:,} to {most:,}.")
        object.__setattr__(self, name, int(value) if whole else float(value))
