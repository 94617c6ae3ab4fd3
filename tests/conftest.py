from pathlib import Path

import pytest
from hypothesis import settings

from tests.needs import require

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

pytest_plugins = ["tests.fixtures.app", "tests.fixtures.browser"]


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).parents[2] / "shared"
    require(folder.is_dir(), "The public logs are not in ../shared.")
    return folder
