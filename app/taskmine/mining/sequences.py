"""Sequential patterns, by support: operations in order, each named once, with anything between."""

from taskmine.log import Log
from taskmine.mining.by_support import BySupport
from taskmine.mining.growth import Stream
from taskmine.mining.index import index_of
from taskmine.mining.options import MiningOptions
from taskmine.mining.result import Result
from taskmine.mining.search import ranked
from taskmine.progress import Progress


def mine(log: Log, options: MiningOptions, progress: Progress) -> Result:
    return ranked(log, options, progress, BySupport(Stream.of_log(index_of(log))).fill)
