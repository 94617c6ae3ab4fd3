"""Signs that a table is not read as its owner meant. A few rows show them, so the preview does too."""

import shlex
from collections.abc import Iterator, Sequence

import polars as pl

from taskmine.reading.layout import Layout
from taskmine.reading.options import ReadingOptions
from taskmine.reading.report import Hint
from taskmine.reading.roles import Sample
from taskmine.reading.table import as_text, quoted
from taskmine.recipe import Recipe, matcher, split_rule, unescape

_ROWS_EXAMINED = 200
_RULES_EXAMINED = 20
_TIME = r"^(?:[^{]{0,24}\d:\d\d.{0,24}|1\d{9}(?:\d{3})*(?:\.\d+)?)$"
_EMAIL = r"^[^@\s]+@[^@\s]+$"
_ROUNDED = r"^\d(?:[.,]\d{1,5})?E\+\d\d$"
_PLACEHOLDER = r"(?i)^(?:null|none|nan|n/a|undefined|\\N|\(not set\)|-)$"


def doubts_about(sample: Sample, layout: Layout, options: ReadingOptions) -> Iterator[Hint]:
    if not (layout.has_identity or options.user) and len(sample) > 1:
        message = "No column was recognised as the session or the user, so each file is read as one person."
        others = (name for name in sample if name not in layout.role_columns)
        if column := next((name for name in others if _mostly(sample[name], _EMAIL)), None):
            message += f" {quoted(column)} holds e-mail addresses, and may be the user."
        yield Hint("no-user", message, f"--user {shlex.quote(column or 'COL')}")
    if not (layout.time or layout.is_in_order or options.time):
        others = (name for name in sample if name not in layout.role_columns)
        if column := next((name for name in others if _mostly(sample[name], _TIME)), None):
            message = f"{quoted(column)} seems to hold times, but is not used to order and cut sessions."
            yield Hint("no-time", message, f"--time {shlex.quote(column)}")
    for role in ("session", "user", "time"):
        if (column := layout.roles.get(role, "")) not in sample:
            continue
        values = _first_values(sample[column])
        if rounded := values.filter(values.str.contains(_ROUNDED)).first():
            message = (
                f"{quoted(column)} holds numbers such as {quoted(rounded)}, whose last digits a spreadsheet "
                "has dropped. Use the export as it was before the spreadsheet saved it."
            )
            yield Hint("rounded", message)
        if role != "time" and (blank := values.filter(values.str.contains(_PLACEHOLDER)).first()):
            message = (
                f"{quoted(blank)} in {quoted(column)} is read as the id of one {role}. "
                f"If it stands for no {role}, empty those cells or do without the column."
            )
            yield Hint("placeholder", message, f"--{role} none")


def idle_rules(recipe: Recipe, operations: Sequence[str]) -> Iterator[Hint]:
    """A misspelt rule would otherwise pass for one that worked."""
    renames = [split_rule(rule, "--rename", "OLD=NEW") for rule in recipe.rename]
    names = [*operations, *(unescape(new) for _, new in renames)]
    for glob in [*recipe.drop, *(old for old, _ in renames)][:_RULES_EXAMINED]:
        if not any(map(matcher(glob).fullmatch, names)):
            message = f"No operation matches {quoted(glob)}. A rule needs the whole name, in its letter case."
            yield Hint("idle-rule", message)


def _first_values(column: pl.Series) -> pl.Series:
    return as_text(column.head(_ROWS_EXAMINED)).drop_nulls()


def _mostly(column: pl.Series, pattern: str) -> bool:
    values = _first_values(column)
    return 2 * values.str.contains(pattern).sum() > len(values)
