"""N-grams, by support: operations one straight after another. Only these may name an operation twice."""

from taskmine.log import Log
from taskmine.mining import by_support
from taskmine.mining.growth import Stream
from taskmine.mining.options import MiningOptions
from taskmine.mining.result import Result
from taskmine.mining.search import ranked
from taskmine.progress import Progress


def mine(log: Log, options: MiningOptions, progress: Progress) -> Result:
    return ranked(
        log,
        options,
        progress,
        lambda search: by_support.fill(search, Stream.of_log(search.index), unbroken=True),
    )
