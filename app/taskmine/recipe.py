"""Cleaning: the drops, renames and session filter that turn an imported log into the one that is mined."""

from __future__ import annotations

import json
import re
import unicodedata
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Self

from taskmine.errors import InputError, LimitError
from taskmine.options import option

if TYPE_CHECKING:
    from taskmine.log import Log

MAX_RULES = 2_000
MAX_RULE_LENGTH = 5_000
_KINDS = ("drop", "rename", "where")


class NothingLeftError(InputError):
    """The recipe leaves out every event."""


@dataclass(frozen=True, kw_only=True)
class Recipe:
    drop: tuple[str, ...] = option((), "Leave out operations that match, such as 'View.*'.", metavar="GLOB")
    rename: tuple[str, ...] = option(
        (), "Rename operations, in order. OLD may be a pattern, such as '/item/*=/item'.", metavar="OLD=NEW"
    )
    where: tuple[str, ...] = option(
        (), "Keep the sessions with this attribute. Repeat a name to allow more values.", metavar="NAME=VALUE"
    )

    def __post_init__(self) -> None:
        for name in (field.name for field in fields(self) if field.default == ()):
            object.__setattr__(self, name, _as_texts(getattr(self, name), name))
        rules = self.drop + self.rename + self.where
        if len(rules) > MAX_RULES or any(len(rule) > MAX_RULE_LENGTH for rule in rules):
            raise LimitError(
                f"A recipe is limited to {MAX_RULES:,} rules of {MAX_RULE_LENGTH:,} characters each."
            )
        for rule in self.rename:
            split_rule(rule, "--rename", "OLD=NEW")
        for rule in self.where:
            split_rule(rule, "--where", "NAME=VALUE")

    @staticmethod
    def from_json(text: str | bytes) -> Recipe:
        """Read what `to_json` wrote."""
        try:
            rules = json.loads(text)
        except json.JSONDecodeError as error:
            raise InputError(f"A recipe is JSON, and line {error.lineno} is not: {error.msg}.") from error
        except (ValueError, RecursionError):
            rules = None
        if not isinstance(rules, dict) or not rules.keys() <= set(_KINDS):
            raise InputError('A recipe is a JSON object with the lists "drop", "rename" and "where".')
        return Recipe(**rules)

    def to_json(self) -> str:
        return json.dumps({kind: getattr(self, kind) for kind in _KINDS}, indent=2, ensure_ascii=False) + "\n"

    def then(self, other: Recipe) -> Self:
        """These rules, followed by the other's."""
        return replace(
            self,
            drop=tuple(dict.fromkeys(self.drop + other.drop)),
            rename=self.rename + other.rename,
            where=tuple(dict.fromkeys(self.where + other.where)),
        )

    def apply(self, log: Log) -> Log:
        """Filter, rename and drop. An operation goes if a drop matches any name that it has had."""
        import numpy as np

        if self.where:
            log = self._filter(log)
        if not (self.drop or self.rename):
            return log
        names = self.new_names(log.operations)
        operations = sorted({name for name in names if name is not None})
        if not operations:
            raise NothingLeftError("--drop matches every operation, so no events are left.")
        code_of = {name: code for code, name in enumerate(operations)}
        events = np.array([-1 if name is None else code_of[name] for name in names], np.int32)[log.events]
        log = replace(log, operations=tuple(operations), events=events)
        return log.select_events(events >= 0) if None in names else log

    def new_names(self, operations: tuple[str, ...]) -> list[str | None]:
        """What each operation is called after cleaning, or None if it is dropped."""
        is_dropped = matcher(*self.drop).fullmatch
        rules = [split_rule(rule, "--rename", "OLD=NEW") for rule in self.rename]
        is_renamed = matcher(*(old for old, _ in rules)).fullmatch
        renames = [(matcher(old), unescape(new)) for old, new in rules]

        def new_name(name: str) -> str | None:
            history = [name]
            for old, new in renames if is_renamed(name) else ():
                if old.fullmatch(history[-1]):
                    history.append(new)
            return None if any(map(is_dropped, history)) else history[-1]

        return [new_name(name) for name in operations]

    def _filter(self, log: Log) -> Log:
        import polars as pl

        allowed: dict[str, list[str]] = {}
        for rule in self.where:
            name, value = map(unescape, split_rule(rule, "--where", "NAME=VALUE"))
            if name not in log.attributes.columns:
                known = ", ".join(log.attributes.columns) or "none"
                raise InputError(f"--where: the log has no attribute {name!r}. Its attributes: {known}.")
            allowed.setdefault(name, []).append(value)
        tests = [log.attributes[name].is_in(values).fill_null(False) for name, values in allowed.items()]
        keep = pl.select(pl.all_horizontal(tests)).to_series().to_numpy()
        if not keep.any():
            raise NothingLeftError(f"--where: no session has {' and '.join(map(repr, self.where))}.")
        return log.select_sessions(keep)


def escape(name: str) -> str:
    """The pattern that matches this name alone."""
    return re.sub(r"[\\*?=]", r"\\\g<0>", name)


def unescape(text: str) -> str:
    return re.sub(r"\\([\\*?=])", r"\1", text)


def split_rule(rule: str, flag: str, shape: str) -> tuple[str, str]:
    """Split at the last unescaped `=`, since old names such as `/item?id=7` often hold one."""
    signs = [token.start() for token in re.finditer(r"\\[\\*?=]|=", rule) if token[0] == "="]
    left, right = (rule[: signs[-1]].strip(), rule[signs[-1] + 1 :].strip()) if signs else ("", "")
    if not (left and right):
        raise InputError(f"{flag} takes {shape}, not {rule!r}.")
    return left, right


def _as_texts(value: object, name: str) -> tuple[str, ...]:
    """Callers may give one string, a list or nothing where a tuple is declared."""
    values = () if value is None else value if isinstance(value, list | tuple) else (value,)
    if not all(isinstance(item, str) for item in values):
        raise InputError(f"--{name} takes text, not {value!r}.")
    if any("\0" in item or re.search("[\ud800-\udfff]", item) for item in values):
        raise InputError(f"--{name} holds characters that are not text.")
    return tuple(unicodedata.normalize("NFC", item.strip()) for item in values)


def matcher(*globs: str) -> re.Pattern[str]:
    """Matches what any of the globs does. Only `*` and `?` are special: brackets are common in names."""
    return re.compile("|".join(map(_as_regex, globs)) or "(?!)", re.DOTALL)


def _as_regex(glob: str) -> str:
    pieces = [""]
    for token in re.findall(r"\\[\\*?=]|.", glob, re.DOTALL):
        if token == "*":
            pieces.append("")
        else:
            pieces[-1] += "." if token == "?" else re.escape(token[-1])
    # Atomic groups keep a pattern with many stars from backtracking exponentially.
    middle = "".join(f"(?>.*?{piece})" for piece in pieces[1:-1])
    return pieces[0] + (f"{middle}.*{pieces[-1]}" if len(pieces) > 1 else "")
