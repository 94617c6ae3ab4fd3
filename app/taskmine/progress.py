"""How long work reports on itself."""

from collections.abc import Callable

# Called with a stage in plain words and the share of the work done, 0 to 1.
Progress = Callable[[str, float], None]


def silent(stage: str, fraction: float) -> None:
    """Report to nobody."""


def part(progress: Progress, start: float, stop: float) -> Progress:
    """For a piece of work that takes the whole from `start` to `stop`."""
    return lambda stage, fraction: progress(stage, start + (stop - start) * fraction)
