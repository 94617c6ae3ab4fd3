"""Accessibility checks with axe-core, which is installed from npm and not committed."""

import os
from pathlib import Path

from tests.needs import require

INSTALLED = Path(__file__).parents[2] / ".tools/node_modules/axe-core/axe.min.js"


def serious_faults(page):
    script = Path(os.environ.get("AXE_CORE_JS", INSTALLED))
    require(script.is_file(), "This needs axe-core: npm install --prefix .tools --no-save axe-core")
    page.evaluate(script.read_text(encoding="utf-8"))  # The content policy would block a script tag.
    violations = page.evaluate("axe.run({resultTypes: ['violations'], preload: false})")["violations"]
    return [
        f"{violation['id']}: {node['html'][:200]}"
        for violation in violations
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"]
    ]
