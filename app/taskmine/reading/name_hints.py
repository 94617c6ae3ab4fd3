"""Hints that show in names alone, each with the rules that would act on it."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from taskmine.reading.report import Hint
from taskmine.reading.table import quoted
from taskmine.recipe import escape, matcher

_FEWEST_IDS = 5
_MOST_RULES = 20
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_ID = rf"(?i)(?<![^\W_])(?:{_UUID}|(?=[a-f]*\d)[0-9a-f]{{6,}}|\d+)(?![^\W_])"  # A whole word of the name.
_PAGE_PART = re.compile(r"(?:/|https?://).*(\.(?:css|m?js|map|png|jpe?g|gif|svg|ico|webp|woff2?|ttf))")


def ids_in_names(names: Sequence[str]) -> Iterator[Hint]:
    families: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
    split = re.compile(_ID).split
    for name in names:
        families[tuple(split(name))].append(name)
    for pieces, members in sorted(families.items(), key=lambda family: -len(family[1]))[:_MOST_RULES]:
        if len(members) < _FEWEST_IDS or not re.search(r"[^\W\d_]", "".join(pieces)):
            continue
        exact = list(map(escape, pieces))
        globs = ["*".join(exact)]
        if _matches(globs, names) > len(members):  # `/item/*` would also take in `/item/7/edit`.
            widths = sorted({tuple(map(len, re.findall(_ID, member))) for member in members})
            globs = [
                "".join(piece + "?" * width for piece, width in zip(exact, (*row, 0), strict=True))
                for row in widths
            ]
        if len(globs) <= _MOST_RULES and _matches(globs, names) == len(members):
            message = (
                f"{len(members):,} names differ only by an id, such as {quoted(members[0])} and "
                f"{quoted(members[-1])}. Apart, each may be too rare to join a pattern."
            )
            yield Hint.with_rules("ids", message, rename=[f"{glob}={':id'.join(exact)}" for glob in globs])


def _matches(globs: Sequence[str], names: Sequence[str]) -> int:
    return sum(1 for _ in filter(matcher(*globs).fullmatch, names))


def page_parts(names: Sequence[str]) -> Iterator[Hint]:
    if parts := [found for found in map(_PAGE_PART.fullmatch, names) if found]:
        message = (
            f"Files such as {quoted(parts[0][0])} are fetched by the browser along with a page, "
            "so they would pass for steps of a task."
        )
        yield Hint.with_rules("assets", message, drop=sorted({f"*{part[1]}" for part in parts}))


def other_spellings(names: Sequence[str], counts: np.ndarray) -> Iterator[Hint]:
    """`Save As`, `save_as` and `SAVE AS.` are usually one operation, logged by different hands."""
    spellings: defaultdict[str, list[str]] = defaultdict(list)
    for code in np.argsort(-counts, kind="stable").tolist():
        folded = unicodedata.normalize("NFKC", names[code]).casefold().rstrip(".")
        spellings[" ".join(folded.replace("_", " ").split())].append(names[code])
    for usual, *others in spellings.values():
        if 0 < len(others) <= _MOST_RULES:
            message = f"{quoted(usual)} is also spelled {quoted(others[0])}, and each spelling counts apart."
            yield Hint.with_rules(
                "spelling", message, rename=[f"{escape(other)}={escape(usual)}" for other in others]
            )
