"""The Compose file and the nginx example, as far as they can be tried without a Docker engine."""

import os
import shutil
import ssl
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx2
import pytest
import yaml

from taskmine.server.guards import LARGEST_BODY
from taskmine.settings import Settings
from tests.fixtures.app import settings_for, small_log_csv
from tests.fixtures.browser import Server, until
from tests.fixtures.postgres import free_port
from tests.needs import require

ROOT = Path(__file__).parents[2]
SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def test_compose_has_no_default_secret_no_open_port_and_no_root():
    assert [service.get("ports") for service in SERVICES.values()] == [["127.0.0.1:8000:8000"], None, None]
    assert all(service["healthcheck"] and service["volumes"] for service in SERVICES.values())
    assert SERVICES["database"]["environment"]["POSTGRES_PASSWORD"].startswith("${POSTGRES_PASSWORD:?")
    assert SERVICES["app"]["environment"]["TASKMINE_OWNER_TOKEN"] == "${TASKMINE_OWNER_TOKEN:-}"
    assert "\nUSER 10001" in (ROOT / "Dockerfile").read_text().rpartition("\nFROM ")[2]


def test_every_setting_is_documented():
    manual = (ROOT / "docs" / "deployment.md").read_text()
    assert [name for name in Settings.model_fields if f"`TASKMINE_{name.upper()}`" not in manual] == []


@pytest.mark.slow
def test_the_commands_in_the_compose_file_become_healthy_and_import_a_log(tmp_path, postgres):
    port = free_port()
    environment = dict.fromkeys(SERVICES["app"]["environment"], "") | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "TASKMINE_HOME": str(tmp_path / "data"),
        "TASKMINE_DATABASE_URL": postgres.new_database().replace(f":{postgres.password}", ""),
        "PGPASSWORD": postgres.password,
    }

    def here(words):
        moved = (word.replace("8000", str(port)).replace("0.0.0.0", "127.0.0.1") for word in words)
        return [word.replace("/tmp/heartbeat", str(tmp_path / "heartbeat")) for word in moved]

    def is_healthy(service):
        kind, *check = here(SERVICES[service]["healthcheck"]["test"])
        command = check if kind == "CMD" else ["sh", "-c", *check]
        return subprocess.run(command, env=environment, capture_output=True).returncode == 0

    with ExitStack() as stack:
        for service in ("app", "worker"):
            assert not is_healthy(service)
            stack.enter_context(running(here(SERVICES[service]["command"]), env=environment))
            until(lambda service=service: is_healthy(service))
        browser = httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=120)
        browser.get(subprocess.check_output(["taskmine", "login"], env=environment, text=True).strip())
        browser.post("/api/v1/datasets", files={"files": ("log.csv", small_log_csv())}).raise_for_status()
        assert until(lambda: browser.get("/api/v1/datasets").json()["items"])[0]["sessions"] == 120


def nginx_in(folder, port, upstream):
    """The command that runs the example, with only its ports, names and paths changed."""
    certificate = (
        "req -x509 -newkey rsa:2048 -nodes -keyout privkey.pem -out fullchain.pem -subj /CN=localhost"
    )
    names = ["-addext", "subjectAltName=DNS:localhost"]
    subprocess.run(["openssl", *certificate.split(), *names], cwd=folder, check=True, capture_output=True)
    example = (ROOT / "docs" / "nginx.conf").read_text()
    for theirs, ours in {
        "listen 80": f"listen 127.0.0.1:{free_port()}",
        "listen 443": f"listen 127.0.0.1:{port}",
        "http://127.0.0.1:8000": upstream,
        "taskmine.example.com": "localhost",
        "/etc/ssl/taskmine": folder,
        "/var/log/nginx": folder,
    }.items():
        example = example.replace(theirs, str(ours))
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    paths = "".join(f"{kind}_temp_path {folder / kind};" for kind in kinds)
    top = f"daemon off; master_process off; pid {folder}/pid; error_log {folder}/error.log; events {{}}"
    (folder / "nginx.conf").write_text(f"{top} http {{ access_log off; {paths}\n{example} }}")
    return ["nginx", "-c", folder / "nginx.conf"]


@pytest.mark.slow
def test_behind_the_nginx_example_a_browser_signs_in_over_tls_and_no_secret_is_logged(tmp_path, browser):
    require(shutil.which("nginx") and shutil.which("openssl"), "This test needs nginx and openssl.")
    port = free_port()
    address = f"https://localhost:{port}"
    server = Server(settings_for(tmp_path / "home", public_url=address))
    with (
        running(nginx_in(tmp_path, port, server.url)),
        browser.new_context(ignore_https_errors=True) as visitor,
    ):
        script = httpx2.Client(
            verify=ssl.create_default_context(cafile=tmp_path / "fullchain.pem"), timeout=120
        )
        with server:
            page = visitor.new_page()
            page.set_default_timeout(120_000)
            page.goto(login := server.sign_in_link())
            assert page.url == f"{address}/datasets"
            [cookie] = visitor.cookies()
            assert cookie["secure"] and cookie["httpOnly"]
            page.goto(f"{address}/people/")
            page.get_by_label("Name").fill("Colleague")
            page.get_by_role("button", name="Make a link").click()
            invitation = page.get_by_label("Send this link to").input_value()
            assert "max-age" in script.get(invitation).headers["strict-transport-security"]
            files = {"files": ("log.csv", b"x" * (LARGEST_BODY + 1))}
            assert script.post(f"{address}/api/v1/uploads", files=files).status_code == 201
        assert script.get(invitation).status_code == 502
    logged = (tmp_path / "taskmine.log").read_text() + (tmp_path / "error.log").read_text()
    assert "POST /people" in logged
    assert not any(link.rpartition("/")[2] in logged for link in (login, invitation))
