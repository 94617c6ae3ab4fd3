import shutil
from importlib.util import find_spec

import pytest

from taskmine import spark
from tests.needs import require


@pytest.fixture(scope="session")
def installed():
    require(find_spec("pyspark") and shutil.which("java"), "Spark's tests need the spark extra and Java 17.")


@pytest.fixture(scope="module")
def session(installed):
    """A process can have only one session at a time. The modules' sessions share one Java process."""
    with spark.connect("local[2]") as running:
        yield running
