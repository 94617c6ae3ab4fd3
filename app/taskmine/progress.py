"""How long work reports on itself."""

from collections.abc import Callable

# Called with a stage in plain words and the share of the work done, 0 to 1.
Progress = Callable[[str, float], None]


def silent(stage: str, fraction: float) -> None:
    """Report to nobody."""
