"""Cleaning a run step by step. Each step gives another run, so the last one is there to go back to."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl
from sqlalchemy.orm import Session

from taskmine.errors import InputError
from taskmine.reading.table import quoted
from taskmine.recipe import Recipe, escape, matcher, split_rule, unescape
from taskmine.runs.service import rerun
from taskmine.store.logs import contents
from taskmine.store.tables.runs import Run
from taskmine.web.paging import Paging, Slice


@dataclass(frozen=True)
class Rule:
    """One line of the recipe as it is shown. Renames to one name that follow each other are one merge."""

    kind: str
    subjects: list[str]
    target: str
    written: list[str]


def clean(
    db: Session, run: Run, operations: Sequence[str], patterns: Sequence[str], new_name: str | None
) -> Run:
    """Hide these operations or, given a new name, merge them under it."""
    known = operations_of(run)["name"]
    names = set(known)
    for name in operations:
        if name not in names:
            raise InputError(f"This run has no operation {quoted(name)}.")
    for pattern in patterns:
        if not any(map(matcher(pattern).fullmatch, names)):
            raise InputError(f"No operation matches {quoted(pattern)}.")
    is_covered = matcher(*patterns).fullmatch
    globs = (*patterns, *(escape(name) for name in dict.fromkeys(operations) if not is_covered(name)))
    if not globs:
        raise InputError("Choose at least one operation.")
    if new_name is None:
        return add_rules(db, run, Recipe(drop=globs))
    if not new_name.strip():
        raise InputError("Give the new name.")
    return add_rules(db, run, Recipe(rename=tuple(f"{glob}={escape(new_name.strip())}" for glob in globs)))


def add_rules(db: Session, run: Run, rules: Recipe) -> Run:
    return _rerun_with(db, run, Recipe(**run.recipe).then(rules))


def undo_rules(db: Session, run: Run, rules: Recipe) -> Run:
    kept = {kind: list(written) for kind, written in run.recipe.items()}
    for kind in kept:
        for rule in getattr(rules, kind):
            if rule not in kept[kind]:
                raise InputError(f"This run's recipe has no rule --{kind} {quoted(rule)}.")
            del kept[kind][len(kept[kind]) - 1 - kept[kind][::-1].index(rule)]
    return _rerun_with(db, run, Recipe(**{kind: tuple(written) for kind, written in kept.items()}))


def _rerun_with(db: Session, run: Run, recipe: Recipe) -> Run:
    if not any(recipe.new_names(contents(run.dataset.log).operations)):
        raise InputError("That would hide every operation, and leave nothing to mine.")
    again = rerun(db, run, recipe=recipe)
    db.commit()
    return again


def operations_of(run: Run) -> pl.DataFrame:
    """Names and event counts under the run's recipe, even before the run has stored its own log."""
    if run.log:
        return contents(run.log).operation_table.select("name", "events")
    imported = contents(run.dataset.log)
    names = pl.Series(Recipe(**run.recipe).new_names(imported.operations), dtype=pl.String)
    table = imported.operation_table.with_columns(name=names).drop_nulls("name")
    return table.group_by("name").agg(pl.sum("events")).sort("name")


def is_pattern(search: str) -> bool:
    return "*" in search or "?" in search


def list_choices(
    run: Run, search: str, pinned: Sequence[str], paging: Paging
) -> tuple[list[dict[str, Any]], Slice[dict[str, Any]]]:
    """The pinned operations, and a page of the others that the search finds, commonest first."""
    table = operations_of(run).sort("events", descending=True, maintain_order=True)
    table = table.with_columns(share=pl.col("events") / pl.sum("events"))
    found = pl.col("name").str.to_lowercase().str.contains(search.lower(), literal=True)
    if is_pattern(search):
        found |= pl.col("name").is_in(matching(run, search))
    is_pinned = pl.col("name").is_in(list(pinned))
    others = table.filter(found & ~is_pinned)
    page = others.slice(paging.offset, paging.limit).to_dicts()
    return table.filter(is_pinned).to_dicts(), paging.holding(page, others.height)


def matching(run: Run, pattern: str) -> list[str]:
    return list(filter(matcher(pattern).fullmatch, operations_of(run)["name"].to_list()))


def rules_of(run: Run) -> list[Rule]:
    recipe = Recipe(**run.recipe)
    rules = [Rule("drop", [unescape(glob)], "", [glob]) for glob in recipe.drop]
    for kind in ("rename", "where"):
        for written in getattr(recipe, kind):
            subject, target = map(unescape, split_rule(written, f"--{kind}", "NAME=VALUE"))
            if kind == "rename" and rules and (rules[-1].kind, rules[-1].target) == (kind, target):
                last = rules[-1]
                rules[-1] = replace(
                    last, subjects=[*last.subjects, subject], written=[*last.written, written]
                )
            else:
                rules.append(Rule(kind, [subject], target, [written]))
    return rules


def open_hints(run: Run) -> list[dict[str, Any]]:
    """The import's hints that a rule could act on, and that the recipe does not yet hold."""
    return [
        hint
        for hint in run.dataset.report.get("hints", ())
        if any(rule not in run.recipe[kind] for kind in ("drop", "rename") for rule in hint[kind])
    ]
