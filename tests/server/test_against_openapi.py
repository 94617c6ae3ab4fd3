"""Schemathesis sends whatever the OpenAPI document allows, and much that it does not."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.fixtures.app import TOKEN
from tests.fixtures.browser import Server
from tests.server.routes import new_upload

EXAMPLES = os.environ.get("FUZZ_EXAMPLES", "10")
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def fuzz(server, folder, settings, *arguments):
    (folder / "schemathesis.toml").write_text(settings)
    command = [
        Path(sys.executable).with_name("schemathesis"),
        *f"run {server.url}/api/v1/openapi.json --checks {CHECKS} --max-examples {EXAMPLES}".split(),
        *f"--seed {os.environ.get('FUZZ_SEED', '8')} --generation-database none --no-shrink".split(),
        *("--suppress-health-check", "all", "--request-timeout", "120", "--continue-on-failure"),
        *("--header", f"Authorization: Bearer {TOKEN}", *arguments),
    ]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    print(result.stdout, result.stderr)
    return result.returncode


@pytest.mark.slow
def test_no_request_gets_a_500_or_a_reply_that_the_document_does_not_describe(furnished, tmp_path):
    site = furnished
    operations = [each for path in site.app.openapi()["paths"].values() for each in path.values()]
    names = {each["name"] for one in operations for each in one.get("parameters", []) if each["in"] == "path"}
    real = {name: 1 for name in names if name != "table"} | {"upload_id": new_upload(site)}
    real_ids = "[parameters]\n" + "".join(
        f'"path.{name}" = {json.dumps(value)}\n' for name, value in real.items()
    )
    with Server(site.settings, "serve", "--no-worker") as server:
        # First on things that exist, since made-up ids would seldom get past "not found".
        first = fuzz(server, tmp_path, real_ids, "--phases", "coverage,fuzzing", "--exclude-method", "DELETE")
        site.work()
        errors = [job["error"] or "" for job in site.get("/jobs", limit=1000)["items"]]
        second = fuzz(server, tmp_path, "", "--phases", "fuzzing")
    assert (first, second) == (0, 0)
    assert [error for error in errors if "unexpected" in error] == []
