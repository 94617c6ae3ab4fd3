"""The kernel cache leans on numba's internals, so this runs it for real, in fresh processes."""

import os
import subprocess
import sys

import pytest

CALLER = """
import sys
import callee
from callee import answer
from taskmine.mining.compiled import kernel
from taskmine.mining.warm import announcing_compiles

@kernel
def ask(given):
    return answer(given)

stages = []
with announcing_compiles(lambda stage, share: stages.append(stage)):
    print(ask(callee.GIVEN), len(stages), "numba.np.linalg" in sys.modules)
"""
CALLEE = """
from collections import namedtuple
from taskmine.mining.compiled import subroutine

{name} = namedtuple("{name}", "number")
GIVEN = {name}(10)

@subroutine
def answer(given):
    return given.number + {step}
"""


@pytest.mark.slow
def test_a_kernel_compiles_once_says_so_and_survives_upgrades(tmp_path):
    def run():
        environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
        command = [sys.executable, tmp_path / "caller.py"]
        ended = subprocess.run(command, env=environment, text=True, capture_output=True, check=True)
        return ended.stdout.strip(), ended.stderr.count("Compiling")

    (tmp_path / "caller.py").write_text(CALLER)
    (tmp_path / "callee.py").write_text(CALLEE.format(name="Old", step=1))
    assert run() == ("11 1 True", 1)
    assert run() == ("11 0 False", 0)
    (tmp_path / "callee.py").write_text(CALLEE.format(name="Old", step=2))
    assert run() == ("12 1 True", 1)
    (tmp_path / "callee.py").write_text(CALLEE.format(name="Renamed", step=3))
    assert run() == ("13 1 True", 1)
