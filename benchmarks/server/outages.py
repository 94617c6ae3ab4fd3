"""Fill the disk and crash the database under a running server. It mounts a small tmpfs, and so needs root."""

import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2

from benchmarks.server.audit import is_storing, is_tidy
from benchmarks.server.raters import Panel
from benchmarks.server.team import DATABASES, Team, arguments, print_columns, running_team, write_log
from taskmine.store.database import open_session
from tests.fixtures.browser import until


@contextmanager
def small_disk() -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=200m", "tmpfs", folder], check=True)
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def filled(disk: Path, *, leaving: int = 0) -> Iterator[None]:
    with (disk / "ballast").open("wb", buffering=0) as ballast, suppress(OSError):
        ballast.write(bytes(shutil.disk_usage(disk).free - leaving))
    yield
    (disk / "ballast").unlink()


def refusal(attempt) -> str:
    try:
        attempt()
    except httpx2.HTTPStatusError as error:
        return f"{error.response.status_code} {error.response.json()['error']['message']}"
    return "accepted"


def seconds_to_recover(team: Team, panel: Panel) -> str:
    start, before = time.perf_counter(), panel.acknowledged
    until(lambda: panel.acknowledged > before + len(panel.raters))
    return f"{time.perf_counter() - start:.1f} s"


def fill_the_disk(team: Team, panel: Panel, disk: Path, file: Path) -> dict[str, object]:
    figures: dict[str, object] = {}
    with filled(
        disk, leaving=file.stat().st_size + 200_000
    ):  # Room for the upload, and none for its dataset.
        figures["An import that fills the disk"] = team.ended(team.upload(file))["error"]
    until(lambda: is_tidy(team))
    with panel.rating(0.01, check_first=True):
        with filled(disk):
            figures["An upload to a full disk"] = refusal(lambda: team.upload(file))
            with suppress(
                httpx2.HTTPStatusError
            ):  # Use up the room that is left inside the database's files.
                while True:
                    team.post("/people", name="x" * 200, role="rater")
            until(lambda: panel.errors)
            figures["Reading on a full disk"] = refusal(lambda: team.get("/runs/1/patterns"))
        figures["Rating on a full disk"] = "; ".join(panel.errors)
        figures["Rating again once there is room"] = seconds_to_recover(team, panel)
    return figures | {"The import, tried again": team.ended(team.upload(file))["status"]}


def crash_the_database(team: Team, panel: Panel, file: Path) -> dict[str, object]:
    before, job = panel.errors, team.upload(file)
    with panel.rating(0.05, check_first=True):
        with open_session(team.engine) as db:
            while not is_storing(db):
                assert not is_tidy(team), "The import ended before it could be disturbed."
        team.postgres.stop("immediate")
        time.sleep(2)
        team.postgres.start()
        recovery = seconds_to_recover(team, panel)
    return {
        "Rating while the database is down": "; ".join(panel.errors - before),
        "Rating again once it is up": recovery,
        "The import that it crashed under": team.ended(job)["status"],
    }


def survive_outages(database: str) -> dict[str, object]:
    with small_disk() as disk, running_team(database, disk) as team:
        panel, file = Panel(team, 8), team.scratch / "log.csv"
        log = write_log(file, 10_000)
        figures = fill_the_disk(team, panel, disk, file)
        if team.postgres:
            figures |= crash_the_database(team, panel, file)
        until(lambda: is_tidy(team))
        whole = [len(log.events)] * (2 if team.postgres else 1) + [len(team.small_log.events)]
        return figures | {
            "Ratings acknowledged": panel.acknowledged,
            "Ratings lost": panel.count_lost(),
            "Only whole datasets": [each["events"] for each in team.get("/datasets")["items"]] == whole,
        }


if __name__ == "__main__":
    print_columns(
        {each: survive_outages(each) for each in arguments(__doc__).parse_args().database or DATABASES}
    )
