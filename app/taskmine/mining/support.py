"""Support thresholds, in exact arithmetic: 10% of 30 sessions is 3, though 0.1 * 30 is more than 3."""

import math
from fractions import Fraction
from itertools import count
from numbers import Real

from taskmine.errors import InputError

FEWEST_SESSIONS = 3  # The default never goes lower: two sessions agree too easily by chance.


def parse_share(given: str | float) -> Fraction:
    """
    >>> parse_share("5%"), parse_share(0.05)
    (Fraction(1, 20), Fraction(1, 20))
    """
    text = str(given).strip() if isinstance(given, str | Real) else ""
    whole = 100 if text.endswith("%") else 1
    try:
        number = float(given if isinstance(given, Fraction) else text.removesuffix("%"))
    except ValueError:
        number = math.nan
    if whole == 1 and 1 < number <= 100:
        raise InputError(
            f"--min-support {text} is ambiguous. It is a share of the sessions, not a count: "
            f"write {number:g}% or {number / 100:g}."
        )
    if not 0 < number <= whole:
        raise InputError(
            f"--min-support takes a share above 0 and up to 100%, such as 5% or 0.05, not {given!r:.40}."
        )
    # The nearest simple fraction is the one that was meant: the float 5 / 6 is a little over five sixths.
    return Fraction(number).limit_denominator(10**9) / whole


def threshold(share: str | float, sessions: int) -> int:
    """The fewest sessions that make up the share."""
    return max(1, math.ceil(parse_share(share) * sessions))


def default_steps(sessions: int) -> dict[int, str]:
    """The thresholds to try in turn when none is given, each with its name. Empty for too few sessions.

    >>> default_steps(500)
    {25: '5% (25 sessions)', 10: '2% (10 sessions)', 5: '1% (5 sessions)', 3: '3 sessions'}
    """
    steps: dict[int, str] = {}
    for percent in (Fraction(digit, 10**power) for power in count() for digit in (5, 2, 1)):
        needed = math.ceil(percent * sessions / 100)
        if needed <= FEWEST_SESSIONS:
            break
        steps.setdefault(needed, f"{float(percent):g}% ({needed:,} sessions)")
    if sessions >= FEWEST_SESSIONS:
        steps[FEWEST_SESSIONS] = f"{FEWEST_SESSIONS} sessions"
    return steps
