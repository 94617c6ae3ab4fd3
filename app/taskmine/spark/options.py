"""How the sample is drawn."""

from dataclasses import dataclass
from numbers import Integral

from taskmine.errors import InputError
from taskmine.options import option

USUAL_SESSIONS = 50_000
USUAL_EVENTS = 10_000_000  # The usual sample shrinks to about this, if sessions are long.
MOST_EVENTS = 100_000_000
LARGEST_SEED = 2**32 - 1


@dataclass(frozen=True, kw_only=True)
class Sampling:
    sample_sessions: int | None = option(
        None, f"With --spark: find candidates in this many sessions. Unset: {USUAL_SESSIONS:,}.", metavar="N"
    )
    seed: int = option(0, "With --spark: another number draws another sample.", metavar="N")

    def __post_init__(self) -> None:
        if self.sample_sessions is not None:
            _check("--sample-sessions", self.sample_sessions, 1, MOST_EVENTS)
        _check("--seed", self.seed, 0, LARGEST_SEED)


def _check(flag: str, value: object, least: int, most: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(f"{flag} takes a whole number from {least} to {most:,}, not {value!r:.40}.")
