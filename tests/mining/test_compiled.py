"""The kernel cache leans on numba's internals, so these run it for real, in fresh processes."""

import os
import subprocess
import sys

import pytest

CALLER = """
import sys
from callee import answer
from taskmine.mining.compiled import is_cached, kernel
from taskmine.mining.warm import when_compiling

@kernel
def ask():
    return answer()

was_cached, announced = is_cached(ask), []
with when_compiling(lambda: announced.append(1)):
    print(ask(), was_cached, len(announced), "numba.np.linalg" in sys.modules)
"""
CALLEE = "from taskmine.mining.compiled import subroutine\n\n@subroutine\ndef answer():\n    return {}\n"


@pytest.mark.slow
def test_a_kernel_compiles_once_and_again_when_its_subroutine_changes(tmp_path):
    def run():
        environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
        return subprocess.check_output(
            [sys.executable, tmp_path / "caller.py"], env=environment, text=True
        ).split()

    (tmp_path / "caller.py").write_text(CALLER)
    (tmp_path / "callee.py").write_text(CALLEE.format(1))
    assert run() == ["1", "False", "1", "True"]
    assert run() == ["1", "True", "0", "False"]
    (tmp_path / "callee.py").write_text(CALLEE.format(2))
    assert run() == ["2", "False", "1", "True"]
