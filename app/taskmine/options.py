"""Options are declared once, as dataclass fields. Flags, forms and OpenAPI are built from them."""

from collections.abc import Sequence
from dataclasses import field
from typing import Any


def option(default: Any, description: str, *, metavar: str = "", choices: Sequence[str] = ()) -> Any:
    """Declare a field. `min_support` becomes `--min-support`, and a tuple becomes a flag that repeats."""
    metadata: dict[str, Any] = {"description": description, "metavar": metavar, "choices": tuple(choices)}
    if choices:
        metadata["json_schema_extra"] = {"enum": [*choices, *[None] * (default is None)]}
    return field(default=default, metadata=metadata)
