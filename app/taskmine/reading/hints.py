"""What in a log deserves a look before mining, each with the option that acts on it."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

import numpy as np
import polars as pl

from taskmine.log import Log
from taskmine.reading.name_hints import ids_in_names, other_spellings, page_parts
from taskmine.reading.report import Hint
from taskmine.reading.table import quoted
from taskmine.recipe import escape

_MOST_OF_A_KIND = 5
_EVENTS_EXAMINED = 250_000
_ENOUGH = 20  # Fewer sightings than this may be chance.
_SECOND = 1_000_000


def find_hints(log: Log, has_session_ids: bool) -> tuple[Hint, ...]:
    steps = _Steps(log, _EVENTS_EXAMINED)
    kinds = (
        ids_in_names(log.operations),
        other_spellings(log.operations, steps.counts),
        _unique_names(log),
        page_parts(log.operations),
        _heartbeats(steps),
        _fired_together(steps),
        _giant_sessions(log, has_session_ids),
        _lone_events(log),
        _tied_times(steps),
        _sorted_sessions(steps),
    )
    return tuple(hint for kind in kinds for hint in islice(kind, _MOST_OF_A_KIND))


def spoilers_of_tasks(log: Log) -> list[Hint]:
    """The hints that, if unheeded, make a task list meaningless."""
    ids = list(islice(ids_in_names(log.operations), 1))
    return [*ids, *_sorted_sessions(_Steps(log, _EVENTS_EXAMINED // 5))]


class _Steps:
    """Events with the one that follows each. A large log is judged by evenly spread sessions."""

    def __init__(self, log: Log, examined: int) -> None:
        self.names = log.operations
        chosen = np.arange(0, len(log), len(log.events) // examined + 1)
        lengths = np.minimum(log.lengths[chosen], examined)
        shifts = log.offsets[chosen] - (np.cumsum(lengths) - lengths)
        rows = np.repeat(shifts, lengths) + np.arange(lengths.sum())
        self.has_times = log.times is not None
        self.events = pl.DataFrame(
            {
                "session": np.repeat(chosen, lengths),
                "code": log.events[rows],
                "time": np.zeros(len(rows), np.int64) if log.times is None else log.times[rows],
            }
        )
        self.counts = np.bincount(log.events[rows], minlength=len(self.names))

    @cached_property
    def pairs(self) -> pl.DataFrame:
        return _with_next(self.events, "session")


def _with_next(events: pl.DataFrame, *within: str) -> pl.DataFrame:
    goes_on = pl.all_horizontal(pl.col(name) == pl.col(name).shift(-1) for name in within)
    time = pl.col("time")
    return events.with_columns(next=pl.col("code").shift(-1), pause=time.shift(-1) - time).filter(goes_on)


def _heartbeats(steps: _Steps) -> Iterator[Hint]:
    """Operations that come at a steady beat, or that flood the log in runs, as scrolling does."""
    shares = steps.counts / steps.counts.sum()
    repeats = np.bincount(steps.pairs.filter(pl.col("code") == pl.col("next"))["code"], minlength=len(shares))
    usual_pause = steps.pairs["pause"].mode().sort().head(1).to_list()
    is_evenly_timed = 2 * steps.pairs["pause"].is_in(usual_pause).sum() > steps.pairs.height
    for code in np.argsort(-shares, kind="stable")[:_ENOUGH].tolist():
        if steps.counts[code] < _ENOUGH or shares[code] < 0.02 or len(shares) == 1:
            return
        name, share = steps.names[code], f"{shares[code]:.0%} of all events"
        pauses = _with_next(steps.events.filter(code=code), "session")["pause"].to_numpy()
        beat = float(np.median(pauses)) if len(pauses) >= _ENOUGH // 2 else 0.0
        is_steady = beat >= _SECOND and np.mean(np.abs(pauses - beat) <= beat / 10) >= 0.7
        # Where times merely count the events, every step of a routine looks steady.
        if is_steady and (not is_evenly_timed or shares[code] >= 0.4):
            message = (
                f"{quoted(name)} comes about every {beat / _SECOND:,.0f} s, like a heartbeat, and is {share}."
            )
        elif shares[code] >= 0.15 and (2 * repeats[code] >= steps.counts[code] or shares[code] >= 0.5):
            message = f"{quoted(name)} is {share} and repeats itself, like a heartbeat or scrolling."
        elif re.search(r"heart.?beat|keep.?alive|(^|[\W_])ping$", name, re.IGNORECASE):
            message = f"{quoted(name)} is named like a heartbeat, and is {share}."
        else:
            continue
        yield Hint.with_rules(
            "heartbeat", message + " It may push the steps of a task apart.", drop=[escape(name)]
        )


def _fired_together(steps: _Steps) -> Iterator[Hint]:
    """Two operations that are one action logged twice. A real pause between them makes them two steps."""
    at_once = steps.pairs.filter(pl.col("code") != pl.col("next"), pl.col("pause") <= _SECOND)
    counts = at_once.group_by("code", "next").len().sort("len", "code", "next", descending=True)
    first, second, together = (column.to_numpy() for column in counts)
    commoner = np.maximum(steps.counts[first], steps.counts[second])
    is_twin = (together >= _ENOUGH) & (together >= 0.98 * commoner)
    if 2 * at_once.height > steps.pairs.height:  # The times tell nothing, and a longer chain is a routine.
        is_twin &= ~np.isin(first, second[is_twin]) & ~np.isin(second, first[is_twin])
    for leader, follower in zip(first[is_twin], second[is_twin], strict=True):
        name = steps.names[follower]
        message = (
            f"{quoted(steps.names[leader])} and {quoted(name)} always fire together, in that order. "
            "If they are one action, it counts twice in every pattern. If they are two steps, leave them."
        )
        yield Hint.with_rules("together", message, drop=[escape(name)])


def _unique_names(log: Log) -> Iterator[Hint]:
    if len(log.events) >= 100 and len(log.operations) > 0.9 * len(log.events):
        message = (
            "Nearly every event has a name of its own, so the operation column may hold ids or free text."
        )
        yield Hint("unique", message, "--operation COL")


def _giant_sessions(log: Log, has_session_ids: bool) -> Iterator[Hint]:
    usual, longest = int(np.median(log.lengths)), int(log.lengths.argmax())
    giants = log.lengths[log.lengths >= (1000 if len(log) < 3 else max(500, 50 * usual))]
    if not len(giants):
        return
    if len(log) < 3:
        message = (
            f"The log is {'one session' if len(log) == 1 else 'two sessions'} of {len(log.events):,} events."
        )
    else:
        message = (
            f"{len(giants):,} giant {'session holds' if len(giants) == 1 else 'sessions hold'} "
            f"{giants.sum() / len(log.events):.0%} of all events. The longest, "
            f"{quoted(log.session_ids[longest])}, has {log.lengths[longest]:,} where the median is "
            f"{usual:,}. It may be a bot, or several visits in one."
        )
    by_pauses = "--session none --gap 30m" if has_session_ids else "--gap 10m"
    yield Hint("giant", message, "--session COL" if log.times is None else by_pauses)


def _lone_events(log: Log) -> Iterator[Hint]:
    if len(log) >= _ENOUGH // 2 and (log.lengths == 1).sum() >= 0.95 * len(log.events):
        message = (
            "Nearly every session has one event. Check the session column and the gap. "
            "A plain list with an operation on each line needs a header, such as 'event'."
        )
        yield Hint("lone", message)


def _tied_times(steps: _Steps) -> Iterator[Hint]:
    tied = int((steps.pairs["pause"] == 0).sum())
    if steps.has_times and tied >= _ENOUGH and 2 * tied > steps.pairs.height:
        message = (
            f"{tied / steps.pairs.height:.0%} of events have the same time as the one before, so their order "
            "is the file's. If a column has finer times, use it."
        )
        yield Hint("ties", message, "--time COL")


def _sorted_sessions(steps: _Steps) -> Iterator[Hint]:
    """Baskets and sorted exports list each session's operations by name, which says nothing of closeness."""
    numbers = pl.Series(steps.names).cast(pl.Float64, strict=False)
    ranks = (pl.Series(steps.names).str.to_lowercase() if numbers.has_nulls() else numbers).rank()
    code, following = pl.col("code"), pl.col("next")
    sessions = (
        steps.pairs.filter(code != following)
        .with_columns(
            by_code=code < following, by_rank=pl.lit(ranks).gather(code) <= pl.lit(ranks).gather(following)
        )
        .group_by("session")
        .agg(pl.len(), is_sorted=pl.col("by_code").all() | pl.col("by_rank").all())
        .filter(pl.col("len") >= 2)
    )
    if sessions.height >= _ENOUGH // 2 and sessions["is_sorted"].sum() >= 0.95 * sessions.height:
        message = (
            "The operations in each session are sorted by name, so their real order seems lost, and how "
            "close they stand means nothing. Read the order from a time column, or mine plain itemsets."
        )
        yield Hint("sorted", message, "--method itemsets")
