import subprocess
import sys

import pytest
from typer.testing import CliRunner

from taskmine.cli import app
from taskmine.spark.session import cause_in


def refusal(*arguments):
    result = CliRunner().invoke(app, ["mine", "log.csv", *arguments], catch_exceptions=False)
    assert (result.exit_code, result.stdout) == (1, "")
    return result.stderr


def test_a_missing_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspark", None)
    assert "pip install '.[spark]'" in refusal("--spark", "local[2]")


@pytest.mark.parametrize("variable", ["PATH", "JAVA_HOME"])
def test_a_missing_java_says_what_to_install(monkeypatch, tmp_path, variable):
    monkeypatch.setattr("taskmine.spark.session.require_spark", lambda: None)
    monkeypatch.delenv("JAVA_HOME", raising=False)
    monkeypatch.setenv(variable, str(tmp_path))
    message = refusal("--spark", "local[2]")
    assert "Java 17" in message and variable in message


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["--spark", "localhost"], "such as 'local[*]'"),
        (["--spark", "local", "--sample-sessions", "0"], "from 1 to"),
        (["--spark", "local", "--seed", "-1"], "from 0 to"),
        (["--sample-sessions", "100"], "go with --spark"),
        (["--labelled", "out"], "go with --spark"),
        (["--spark", "local", "--labelled", "out", "--method", "cohesion"], "needs the task list"),
    ],
)
def test_a_bad_option_is_refused_before_spark_starts(arguments, advice):
    assert advice in refusal(*arguments)


def test_nothing_else_imports_pyspark():
    code = "import sys, taskmine.cli, taskmine.server.app, taskmine.spark; sys.exit('pyspark' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_stack_trace_is_cut_down_to_its_cause():
    trace = "An error.\n: SparkException: Job aborted\n\tat a.b(C)\nCaused by: {}\n\tat d"
    assert cause_in(trace.format("java.io.IOException: No space")) == "java.io.IOException: No space"
    assert "every node" in cause_in(trace.format("ModuleNotFoundError: No module named 'taskmine'"))
