"""Options are declared once, as dataclass fields. Flags, forms and OpenAPI are built from them."""

from collections.abc import Iterable, Sequence
from dataclasses import field, fields
from typing import Any

from taskmine.errors import InputError


def option(default: Any, description: str, *, metavar: str = "", choices: Sequence[str] = ()) -> Any:
    """Declare a field. `min_support` becomes `--min-support`, and a tuple becomes a flag that repeats."""
    metadata: dict[str, Any] = {"description": description, "metavar": metavar, "choices": tuple(choices)}
    if choices:
        metadata["json_schema_extra"] = {"enum": [*choices, *[None] * (default is None)]}
    return field(default=default, metadata=metadata)


def refuse_unknown(given: Iterable[str], kind: str, *declared: type[Any]) -> None:
    known = [each.name for options in declared for each in fields(options)]
    if unknown := sorted(set(given) - set(known)):
        raise InputError(f"There is no {kind} option {unknown[0]!r:.80}. The options: {', '.join(known)}.")
