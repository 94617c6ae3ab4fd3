"""Options are declared once, as dataclass fields. Flags, forms and OpenAPI are built from them."""

from collections.abc import Sequence
from dataclasses import field
from typing import Any


def option(default: Any, description: str, *, metavar: str = "", choices: Sequence[str] = ()) -> Any:
    """Declare a field. `min_support` becomes `--min-support`, and a tuple becomes a flag that repeats."""
    return field(
        default=default, metadata={"description": description, "metavar": metavar, "choices": tuple(choices)}
    )
