"""The command line. Commands import what they need when they run, so that `--help` is quick."""

from importlib import import_module
from pkgutil import iter_modules

from taskmine.cli import commands
from taskmine.cli.app import app

for _module in iter_modules(commands.__path__):
    import_module(f"{commands.__name__}.{_module.name}")


def main() -> None:
    app(prog_name="taskmine")
