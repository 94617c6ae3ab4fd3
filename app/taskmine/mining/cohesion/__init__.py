"""Frequent sets of operations, ranked by membership cohesion. docs/cohesion.md explains the search."""

from taskmine.log import Log
from taskmine.mining.cohesion import exhaustive
from taskmine.mining.cohesion.pruned import PrunedSearch
from taskmine.mining.options import MiningOptions
from taskmine.mining.result import Result
from taskmine.mining.search import ranked
from taskmine.progress import Progress


def mine(log: Log, options: MiningOptions, progress: Progress) -> Result:
    if options.all:
        return ranked(log, options, progress, exhaustive.fill)
    return ranked(log, options, progress, lambda search: PrunedSearch(search).fill())
