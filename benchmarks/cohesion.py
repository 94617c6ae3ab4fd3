"""The cohesion ranking against libraries that only mine: `python -m benchmarks.cohesion`."""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache, partial
from multiprocessing import get_context

import numpy as np

import taskmine
from benchmarks.timing import SHARED, VISUAL_STUDIO, print_table, side_by_side

MAX_SIZE = 10
# The log, the support, and the goal: how many times as fast as which peers.
ROWS = [
    ("dense-10k", 0.10, 20, ["mlxtend"]),
    ("dense-10k", 0.05, 50, ["mlxtend"]),
    ("dense-10k", 0.02, 15, ["pyfim", "rusket"]),
    ("Visual Studio", 0.10, 4, ["mlxtend"]),
    ("Visual Studio", 0.05, 3, ["pyfim", "rusket"]),
]
WITH_CARETS = "Visual Studio with caret and scroll events"


@cache
def read(name):
    if name == "dense-10k":
        return taskmine.read(SHARED / "cases" / "dense-10k.csv.gz")
    drop = () if name == WITH_CARETS else "View.OnChange*"
    return taskmine.read(VISUAL_STUDIO, user="developer_id", operation="message", drop=drop)


def rank(name, support):
    # A copy of a log has no index yet, so building it is timed too.
    result = taskmine.mine(replace(read(name)), method="cohesion", min_support=support)
    assert result.complete


def seconds_of_each(name, support, with_mlxtend):
    import fim
    import pandas as pd
    import rusket
    from mlxtend.frequent_patterns import fpgrowth

    log = read(name)
    held = np.zeros((len(log), len(log.operations)), bool)
    held[np.repeat(np.arange(len(log)), log.lengths), log.events] = True
    table, baskets = pd.DataFrame(held), [np.flatnonzero(row).tolist() for row in held]
    works = {
        "ours": partial(rank, name, support),
        "pyfim": lambda: fim.fpgrowth(baskets, supp=100 * support, zmax=MAX_SIZE),
        "rusket": lambda: rusket.fpgrowth(table, min_support=support, max_len=MAX_SIZE),
    }
    if with_mlxtend:
        works["mlxtend"] = lambda: fpgrowth(table, min_support=support, max_len=MAX_SIZE)
    return side_by_side(works)


def peak_megabytes(name, support):
    """Of a fresh process that reads and ranks."""
    rank(name, support)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // (
        2**20 if sys.platform == "darwin" else 2**10
    )


def speed_rows():
    for name, support, goal, rivals in ROWS:
        peers = seconds_of_each(name, support, "mlxtend" in rivals)
        ours = peers.pop("ours")
        cells = [
            f"{peers[peer]:.2f} s ({peers[peer] / ours:.1f}×)" if peer in peers else "not run"
            for peer in ("mlxtend", "pyfim", "rusket")
        ]
        verdict = "met" if min(peers[rival] for rival in rivals) >= goal * ours else "missed"
        yield name, f"{support:.0%}", f"{ours:.3f} s", *cells, f"{goal}× {' and '.join(rivals)}: {verdict}"


def caret_rows():
    for support in (0.10, 0.05):
        works = {name: partial(rank, name, support) for name in ("Visual Studio", WITH_CARETS)}
        without, with_carets = side_by_side(works).values()
        yield f"{support:.0%}", f"{without:.3f} s", f"{with_carets:.3f} s", f"{with_carets / without:.2f}"


def memory_rows():
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        for name, support, *_ in [*ROWS, (WITH_CARETS, 0.10), (WITH_CARETS, 0.05)]:
            yield name, f"{support:.0%}", f"{fresh.submit(peak_megabytes, name, support).result()} MB"


if __name__ == "__main__":
    # Memory comes first: a child's peak starts from its parent's.
    print_table(["Log", "Support", "Peak memory"], memory_rows())
    print()
    print_table(["Support", "Without caret and scroll events", "With them", "Ratio"], caret_rows())
    print()
    print_table(["Log", "Support", "Taskmine", "mlxtend", "pyfim", "rusket", "Goal"], speed_rows())
