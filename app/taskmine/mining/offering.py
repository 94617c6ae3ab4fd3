"""How the methods other than cohesion put patterns on a search's board."""

from numpy.typing import ArrayLike

from taskmine.errors import LimitError
from taskmine.mining.search import Search

MOST_WITH_ALL = 1_000_000


def refuse_too_many(count: int) -> None:
    if count > MOST_WITH_ALL:
        raise LimitError(
            f"--all lists at most {MOST_WITH_ALL:,} patterns, and this log has more. "
            "Raise --min-support, lower --max-size, or leave out --all to get the top of the ranking."
        )


def offer(search: Search, members: ArrayLike, scores: ArrayLike, supports: ArrayLike) -> None:
    search.board.add(members, scores, supports)
    if search.options.all:
        refuse_too_many(len(search.board))
