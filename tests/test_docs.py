"""The docs name everything that exists, and what they show works."""

import doctest
import os
import re
import shlex
import shutil
import subprocess
from importlib import import_module
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from taskmine.cli import app
from taskmine.settings import Settings
from tests.fixtures.app import TOKEN
from tests.needs import require

ROOT = Path(__file__).parents[1]
PAGES = {
    str(path.relative_to(ROOT)): path.read_text() for path in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
}
MANUAL = "\n".join(PAGES.values())
COMMANDS = typer.main.get_command(app).commands
EXAMPLE = "examples/synthetic-editor.csv.gz"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page], re.DOTALL | re.MULTILINE)


def flags(command):
    return {name for each in COMMANDS[command].params for name in each.opts if name.startswith("-")}


def command_lines():
    lines = re.findall(r"^ *taskmine (\w.*)", MANUAL.replace("\\\n", " "), re.MULTILINE)
    return sorted({shlex.join(shlex.split(line, comments=True)) for line in lines})


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TASKMINE_HOME", str(tmp_path / "docs-home"))


def test_every_command_option_and_setting_is_documented():
    names = {f"taskmine {command}" for command in COMMANDS}
    names |= {flag for command in COMMANDS for flag in flags(command) if flag.startswith("--")}
    names |= {f"TASKMINE_{setting.upper()}" for setting in Settings.model_fields}
    assert sorted(name for name in names if not re.search(rf"{name}(?![\w-])", MANUAL)) == []


def test_every_link_leads_somewhere_and_every_page_is_linked():
    targets = {
        (ROOT / page).parent.joinpath(target).resolve()
        for page, text in PAGES.items()
        for target in re.findall(r"\]\((?!http)([^)#]+)", text)
    }
    assert [target for target in targets if not target.exists()] == []
    assert [page for page in PAGES if (ROOT / page).resolve() not in targets] == ["README.md"]


@pytest.mark.parametrize("line", command_lines())
def test_a_command_works_as_shown(line, checkout):
    command, *arguments = [EXAMPLE if word == "LOG" else word for word in shlex.split(line)]
    assert {word for word in arguments if re.match(r"--?[a-z]", word)} <= flags(command)
    needs_no_service = command != "serve" and not {"--run", "--spark", "--recipe", ">", "|"} & set(arguments)
    if EXAMPLE in arguments and needs_no_service:
        result = CliRunner().invoke(app, [command, *arguments], catch_exceptions=False)
        assert result.exit_code == 0, result.stderr


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python") and "spark" not in page])
def test_python_examples_run(page, checkout):
    names = {}
    for block in blocks(page, "python"):
        exec(compile(block, page, "exec"), names)
    assert len(names) > 1


@pytest.mark.parametrize(
    "module",
    sorted(
        str(path.relative_to(ROOT / "app")) for path in ROOT.glob("app/**/*.py") if ">>> " in path.read_text()
    ),
)
def test_docstring_examples_hold(module):
    name = module.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
    assert doctest.testmod(import_module(name)).failed == 0


def test_the_rest_walkthrough_ends_with_a_rating(server, checkout):
    require(shutil.which("curl"), "The REST walkthrough needs curl.")
    environment = os.environ | {"API": f"{server.url}/api/v1", "TOKEN": TOKEN}
    script = "set -e\n" + blocks("docs/rest.md", "sh")[0]
    output = subprocess.check_output(["bash", "-c", script], env=environment, text=True, timeout=300)
    assert '"error":{' not in output
    assert '"rating":{"mean":5.0,"count":1}' in output.splitlines()[-1]
