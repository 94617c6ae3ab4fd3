"""From an options dataclass to form fields, and back."""

from dataclasses import dataclass, fields
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError
from starlette.datastructures import FormData

from taskmine.errors import InputError

Options = TypeVar("Options")


@dataclass(frozen=True)
class FormField:
    name: str
    label: str
    description: str
    choices: tuple[str, ...]
    default: Any


def form_fields(declared: type[Any]) -> dict[str, FormField]:
    return {
        field.name: FormField(
            field.name,
            field.name.replace("_", " ").capitalize(),
            field.metadata["description"],
            field.metadata["choices"],
            field.default,
        )
        for field in fields(declared)
    }


def from_form(declared: type[Options], form: FormData) -> Options:
    """A blank field takes its default. A field that repeats is given one value to a line."""
    values: dict[str, Any] = {}
    for name, field in form_fields(declared).items():
        texts = [text.strip() for text in form.getlist(name) if isinstance(text, str) and text.strip()]
        if isinstance(field.default, tuple):
            values[name] = [line.strip() for text in texts for line in text.splitlines() if line.strip()]
        elif texts:
            values[name] = texts[-1]
    try:
        return TypeAdapter(declared).validate_python(values)
    except ValidationError as error:
        raise InputError(describe(error.errors())) from None


def describe(problems: Any) -> str:
    """Pydantic's findings as sentences."""
    sentences = []
    for problem in problems[:5]:
        if isinstance(cause := problem.get("ctx", {}).get("error"), InputError):
            sentences.append(str(cause))
        else:
            place = ".".join(str(part) for part in problem["loc"] if part not in ("body", "query", "path"))
            reason = problem["msg"].rstrip(".").replace("valid tuple", "valid list")  # JSON has no tuples.
            sentences.append(f"{place[:100] or 'The request body'}: {reason}.")
    return " ".join(sentences)
