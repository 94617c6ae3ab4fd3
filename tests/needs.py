import os

import pytest


def require(found, reason):
    """Skip for a newcomer who lacks something; fail in CI, which must have everything."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return found
