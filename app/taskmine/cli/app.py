"""Declaring a command, with flags built from the options that it takes."""

import inspect
from collections.abc import Callable
from dataclasses import Field, asdict, fields, is_dataclass, replace
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from taskmine.cli.terminal import say
from taskmine.errors import InputError, TaskmineError
from taskmine.recipe import MAX_RULE_LENGTH, MAX_RULES, Recipe

app = typer.Typer(
    help="Find the tasks that people perform in an application's logs. To look around, run: taskmine demo",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # Rich would double the time that `--help` takes.
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)

Logs = Annotated[list[Path], typer.Argument(metavar="LOG...", help="Files or folders, read as one log.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
AsCsv = Annotated[bool, typer.Option("--csv", help="Print CSV.")]


def command(function: Callable[..., None]) -> Callable[..., None]:
    """Register a command. A parameter whose type is an options dataclass becomes a flag for each field."""
    parameters = inspect.signature(function).parameters
    groups: dict[str, Any] = {
        name: each.annotation for name, each in parameters.items() if is_dataclass(each.annotation)
    }

    @wraps(function)
    def run(**values: Any) -> None:
        try:
            if values.get("as_json") and values.get("as_csv"):
                raise InputError("Choose either --json or --csv.")
            for name, declared in groups.items():
                given = {field.name: values.pop(field.name) for field in fields(declared)}
                values[name] = declared(**{key: value for key, value in given.items() if value is not None})
                if issubclass(declared, Recipe) and (recipe_file := values.pop("recipe_file")):
                    values[name] = _after_recipe_in(recipe_file, values[name])
            function(**values)
        except TaskmineError as error:
            say(f"Error: {error}")
            raise typer.Exit(1) from None

    flat = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name, each in parameters.items()
        for parameter in (_flags(groups[name]) if name in groups else [each])
    ]
    run.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in flat}
    app.command()(run)
    return function


def _flags(declared: type[Any]) -> list[inspect.Parameter]:
    flags = [_flag(field) for field in fields(declared)]
    if issubclass(declared, Recipe):
        # A flag and no field, since the server must never open a path that a client names.
        about = "A recipe downloaded from a run. Its rules come before those given here."
        path = Annotated[Path | None, typer.Option("--recipe", metavar="FILE", help=about)]
        recipe_file = inspect.Parameter(
            "recipe_file", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=path
        )
        flags.insert(len(fields(Recipe)), recipe_file)
    return flags


def _after_recipe_in(path: Path, options: Recipe) -> Recipe:
    try:
        with path.open("rb") as file:
            recipe = Recipe.from_json(file.read(MAX_RULES * MAX_RULE_LENGTH))
    except (OSError, TaskmineError) as error:
        raise InputError(
            f"--recipe: {path} cannot be used. {getattr(error, 'strerror', None) or error}"
        ) from error
    return replace(options, **asdict(recipe.then(options)))


def _flag(field: Field[Any]) -> inspect.Parameter:
    choices, default = field.metadata["choices"], field.default
    kind = list[str] if isinstance(default, tuple) else (get_args(field.type) or (field.type,))[0]
    flag = typer.Option(
        "--" + field.name.replace("_", "-"),
        help=field.metadata["description"] + (f" One of: {', '.join(choices)}." if choices else ""),
        metavar=field.metadata["metavar"] or ("NAME" if choices else None),
        show_default=bool(default),
    )
    default = None if isinstance(default, tuple) else default
    return inspect.Parameter(
        field.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, flag]
    )
