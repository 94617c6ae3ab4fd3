"""The minimal windows of a set with one more member, from those of the set."""

from typing import NamedTuple

import numpy as np

from taskmine.mining.compiled import Ints, kernel, subroutine
from taskmine.mining.growth import SESSION, START, STOP, Frontier
from taskmine.mining.spans import ABSENT


class Widener(NamedTuple):
    singles: Frontier  # Every event, by operation.

    def windows_of(self, operation: int) -> Ints:
        return self.singles.windows[self.singles.firsts[operation] : self.singles.ends[operation]]

    def windows_with(self, windows: Ints, operation: int) -> Ints:
        wider, count, _ = self._widen(windows, np.array([operation], np.int32), ABSENT)
        return wider[:count]

    def shortest_with_each(self, windows: Ints, operations: Ints, longest: int) -> Ints:
        """Per operation and session of the windows, the shortest window's length. `ABSENT` past `longest`."""
        return self._widen(windows, operations, longest)[2]

    def _widen(self, windows: Ints, operations: Ints, longest: int) -> tuple[Ints, int, Ints]:
        sessions = 1 + np.count_nonzero(windows[1:, SESSION] != windows[:-1, SESSION])
        wider, lengths = (
            np.empty((2 * len(windows), 3), np.int32),
            np.empty((len(operations), sessions), np.int32),
        )
        return wider, _widen_by_each(self.singles, windows, operations, longest, wider, lengths), lengths


@kernel
def _widen_by_each(
    singles: Frontier, windows: Ints, operations: Ints, longest: int, wider: Ints, lengths: Ints
) -> int:
    """Fill in the lengths. The last operation's windows are left in `wider`, and their number is given."""
    count = 0
    for row in range(len(operations)):
        events = singles.windows[singles.firsts[operations[row]] : singles.ends[operations[row]]]
        count = following = column = 0
        shortest = ABSENT
        for window in range(len(windows)):
            session, start, stop = windows[window, SESSION], windows[window, START], windows[window, STOP]
            is_last = window + 1 == len(windows) or windows[window + 1, SESSION] != session
            passed, following = following, _first_from(events, following, start)
            if following < len(events) and events[following, START] < stop:
                shortest = min(shortest, _put(wider, count, session, start, stop))
                count += 1
            else:
                # Reach back, or on, unless a neighbouring window has a shorter way to the same event.
                if following > passed and events[following - 1, SESSION] == session:
                    shortest = min(shortest, _put(wider, count, session, events[following - 1, START], stop))
                    count += 1
                if following < len(events) and events[following, SESSION] == session:
                    reach = events[following, STOP]
                    if is_last or reach < windows[window + 1, STOP]:
                        shortest = min(shortest, _put(wider, count, session, start, reach))
                        count += 1
            if is_last:
                lengths[row, column] = shortest if shortest <= longest else ABSENT
                column, shortest = column + 1, ABSENT
    return count


@subroutine
def _put(windows: Ints, place: int, session: int, start: int, stop: int) -> int:
    """Write a window, and give its length."""
    windows[place, SESSION], windows[place, START], windows[place, STOP] = session, start, stop
    return stop - start


@subroutine
def _first_from(events: Ints, low: int, position: int) -> int:
    """The first event at or after the position. It is seldom far past `low`, so strides start small."""
    stride, high = 1, low
    while high < len(events) and events[high, START] < position:
        low, high, stride = high + 1, high + stride, 2 * stride
    high = min(high, len(events))
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if events[middle, START] < position else (low, middle)
    return low
