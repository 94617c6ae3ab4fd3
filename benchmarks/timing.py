"""The timer and the table that every benchmark shares."""

import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

SHARED = Path(__file__).parents[2] / "shared"
VISUAL_STUDIO = sorted((SHARED / "data" / "visual-studio").glob("*.gz"))


def best_seconds(work: Callable[[], object], repeats: int = 5, patience: float = 10.0) -> float:
    """The quickest of several runs, which is the one least disturbed. Slow work is repeated less."""
    times: list[float] = []
    while len(times) < repeats and sum(times) < patience:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def side_by_side(
    works: dict[str, Callable[[], object]], rounds: int = 5, patience: float = 8.0
) -> dict[str, float]:
    """The quickest run of each. They take turns, so that a slow spell of the machine meets them all."""
    times: dict[str, list[float]] = {name: [] for name in works}
    for _ in range(rounds):
        for name, work in works.items():
            if sum(times[name]) < patience:
                times[name].append(best_seconds(work, patience=patience / rounds))
    return {name: min(own) for name, own in times.items()}


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, a row as soon as it is measured."""
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|", flush=True)
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
