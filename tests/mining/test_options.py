import math
import subprocess
import sys

import pytest

import taskmine
from taskmine import Log
from taskmine.errors import InputError
from taskmine.mining import MiningOptions
from taskmine.mining.support import default_steps, threshold


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("method", ["magic", None, ["cohesion"]]),
        (
            "min_support",
            [0, "0%", -0.1, "101%", 1e9, 10**400, "", "lots", math.nan, "nan%", "inf", True, [0.1]],
        ),
        ("min_size", [0, 2.5, "3", 10**30, True]),
        ("max_size", [-1, math.inf]),
        ("top", [0, 10**30, 10**5000]),
        ("min_score", [math.nan, -math.inf, 10**400, "2"]),
        ("min_ratio", [-0.1, 1.5, math.nan]),
        ("budget", [0, math.nan, math.inf, None]),
        ("all", ["no"]),
        ("keep", [7, [1]]),
    ],
    ids=lambda given: given if isinstance(given, str) else "",
)
def test_an_impossible_value_is_refused_by_its_flag(name, values):
    for value in values:
        with pytest.raises(InputError, match="--" + name.replace("_", "-")):
            MiningOptions(**{name: value})


@pytest.mark.parametrize("given", [5, "5", 5.0])
def test_a_bare_number_is_an_ambiguous_support(given):
    with pytest.raises(InputError, match=r"ambiguous.*5% or 0\.05"):
        MiningOptions(min_support=given)


def test_sizes_must_not_cross_but_a_default_gives_way():
    with pytest.raises(InputError, match="--min-size 5 is more than --max-size 4"):
        MiningOptions(min_size=5, max_size=4)
    assert MiningOptions(method="cohesion", max_size=2).bounds().min_size == 2
    assert MiningOptions(method="cohesion", min_size=12).bounds().max_size == 12


def test_an_unknown_option_lists_the_known_ones():
    with pytest.raises(InputError, match=r"'support'.*min_support"):
        taskmine.mine(Log.from_sessions(["AB"]), support=0.1)


def test_only_a_log_can_be_mined():
    with pytest.raises(InputError, match=r"Log\.from_sessions"):
        taskmine.mine([["A", "B"]])


@pytest.mark.parametrize(
    ("share", "sessions", "needed"),
    [
        (0.1, 30, 3),
        ("10%", 30, 3),
        (" 10 % ", 31, 4),
        ("7%", 100, 7),
        (5 / 6, 6, 5),
        (1, 9, 9),
        (1e-30, 9, 1),
    ],
)
def test_thresholds_are_exact(share, sessions, needed):
    assert threshold(share, sessions) == needed


@pytest.mark.parametrize(
    ("sessions", "steps"), [(2, []), (3, [3]), (61, [4, 3]), (2000, [100, 40, 20, 10, 4, 3])]
)
def test_the_default_support_never_goes_under_three_sessions(sessions, steps):
    assert list(default_steps(sessions)) == steps


def test_options_load_no_heavy_library():
    script = "import sys, taskmine.mining; assert not {'numpy', 'numba', 'polars'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
