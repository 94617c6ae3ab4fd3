import signal
import stat
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from sqlalchemy import select, text
from typer.testing import CliRunner

from taskmine.cli import app
from taskmine.errors import ConflictError, InputError
from taskmine.jobs import queue
from taskmine.jobs.restore import restore_backup
from taskmine.store import backup
from taskmine.store.tables.base import Base
from tests.fixtures.app import Site, settings_for, small_log_csv
from tests.fixtures.browser import environment_for
from tests.fixtures.furnished import back_up, furnish, restore
from tests.jobs import handlers


def rows_of(site):
    with site.db() as db:
        tables = Base.metadata.sorted_tables
        return {each.name: sorted(map(tuple, db.execute(select(each))), key=repr) for each in tables}


def test_everything_moves_from_sqlite_to_postgresql_and_back(tmp_path, postgres):
    first = Site(settings_for(tmp_path / "first"))
    furnish(first)
    second = Site(settings_for(tmp_path / "second", postgres.new_database()))
    third = Site(settings_for(tmp_path / "third"))
    restore(second, back_up(first, tmp_path / "first.zip"))
    restore(third, back_up(second, tmp_path / "second.zip"))
    rows = rows_of(first)
    assert [name for name in rows if not rows[name]] == [], "Give `furnish` a row for each new table."
    assert rows_of(second) == rows_of(third) == rows
    for site in (second, third):
        assert site.get("/studies/1/results") == first.get("/studies/1/results")
        assert site.run() == 3


def test_the_commands_write_a_private_file_and_overwrite_nothing_unasked(furnished, tmp_path):
    def run(*arguments):
        return CliRunner().invoke(app, list(map(str, arguments)), env=environment_for(furnished.settings))

    file = tmp_path / "backups" / "taskmine.zip"
    assert "no folder" in run("backup", file).output
    file.parent.mkdir()
    assert "datasets: 1" in run("backup", file).output
    assert list(file.parent.iterdir()) == [file]
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert "--replace" in run("backup", file).output
    before = rows_of(furnished)
    furnished.dataset()
    assert "--replace" in run("restore", file).output
    assert "No such file" in run("restore", tmp_path / "missing.zip", "--replace").output
    assert furnished.get("/datasets")["total"] == 2
    assert run("restore", file, "--replace").exit_code == 0
    assert rows_of(furnished) == before
    assert furnished.dataset() == 3, "An address must not come to mean another dataset."


def test_a_database_with_no_data_does_not_replace_a_good_backup(tmp_path, furniture, new_database):
    file = tmp_path / "nightly.zip"
    file.write_bytes(furniture.read_bytes())
    environment = environment_for(settings_for(tmp_path / "mistyped", new_database(migrated=False)))
    result = CliRunner().invoke(app, ["backup", str(file), "--replace"], env=environment)
    assert "There is no data" in result.output
    assert file.read_bytes() == furniture.read_bytes()


def test_a_backup_that_is_terminated_fails_and_leaves_no_copy(site, tmp_path):
    script = (
        "import signal, taskmine.cli, taskmine.store.backup as backup;"
        "backup.copy_tables = lambda *_: signal.raise_signal(signal.SIGTERM);"
        "taskmine.cli.main()"
    )
    (folder := tmp_path / "backups").mkdir()
    command = [sys.executable, "-c", script, "backup", folder / "taskmine.zip"]
    assert subprocess.run(command, env=environment_for(site.settings)).returncode == 128 + signal.SIGINT
    assert list(folder.iterdir()) == []


def test_a_backup_does_not_replace_the_database(tmp_path):
    site = Site(settings_for(tmp_path / "home"))
    with pytest.raises(InputError, match="is not a backup"):
        back_up(site, site.settings.database_file)
    assert site.settings.database_file.read_bytes().startswith(b"SQLite")


def test_a_backup_made_during_writes_is_of_one_moment(site, tmp_path):
    stop = Event()

    def invite_people():  # Each comes with one credential, in one transaction.
        while not stop.is_set():
            site.owner.post("/api/v1/people", json={"name": "A", "role": "rater"}).raise_for_status()

    site.get("/me")
    with ThreadPoolExecutor() as pool:
        writer = pool.submit(invite_people)
        try:
            files = [back_up(site, tmp_path / f"{number}.zip") for number in range(3)]
        finally:
            stop.set()
    writer.result()
    for file in files:
        counts = restore(site, file, replace=True)
        assert counts["people"] == counts["credentials"] + 1
    assert counts["people"] > 1


def test_an_import_under_way_is_finished_after_a_restore(site, tmp_path):
    site.owner.post("/api/v1/datasets", files={"files": ("log.csv", small_log_csv())})
    with site.db() as db:
        queue.claim(db)
    other = Site(settings_for(tmp_path / "other"))
    restore(other, back_up(site, tmp_path / "backup.zip"))
    other.work()
    assert [each["sessions"] for each in other.get("/datasets")["items"]] == [120]
    assert list(other.settings.uploads.iterdir()) == []


def test_a_restore_stops_running_jobs_only_when_asked_to_replace(site, furniture):
    handlers.enqueue(site, handlers.succeed)
    with site.db() as db:
        lease = queue.claim(db).lease
    with pytest.raises(ConflictError):
        restore(site, furniture)
    assert handlers.job_row(site, 1).lease == lease
    restore(site, furniture, replace=True)
    with site.db() as db:
        assert not queue.is_held(db, lease)
    assert site.get("/datasets")["total"] == 1


@pytest.mark.parametrize("damage", ["empty", "truncated", "flipped", "another zip", "newer"])
def test_a_bad_backup_changes_nothing(furnished, furniture, tmp_path, damage):
    good, file = furniture.read_bytes(), tmp_path / "bad.zip"
    middle = len(good) // 2
    flipped = good[:middle] + bytes([good[middle] ^ 1]) + good[middle + 1 :]
    file.write_bytes({"truncated": good[:-100], "flipped": flipped}.get(damage, b""))
    if damage in ("another zip", "newer"):
        newer = Site(settings_for(tmp_path / "newer"))
        with newer.engine.begin() as connection:
            connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
        newer.engine.dispose()
        with zipfile.ZipFile(file, "w") as archive:
            archive.write(newer.settings.database_file, backup.DATABASE if damage == "newer" else "other")
    before = rows_of(furnished)
    with pytest.raises(InputError, match="newer release" if damage == "newer" else "damaged"):
        restore(furnished, file, replace=True)
    assert rows_of(furnished) == before
    assert list(furnished.settings.uploads.iterdir()) == []


@pytest.mark.parametrize(
    ("content", "flags"),
    [(b"", 0), (b"Not a database. " * 100, 0), (b"", 1)],
    ids=["blank", "text", "locked"],
)
def test_a_zip_that_only_looks_like_a_backup_changes_nothing(furnished, tmp_path, content, flags):
    with zipfile.ZipFile(tmp_path / "bad.zip", "w") as archive:
        archive.writestr(backup.DATABASE, content)
        archive.getinfo(backup.DATABASE).flag_bits |= flags
    before = rows_of(furnished)
    with pytest.raises(InputError, match="not a Taskmine backup"):
        restore(furnished, tmp_path / "bad.zip", replace=True)
    assert rows_of(furnished) == before


def test_a_restore_that_breaks_off_changes_nothing(site, furniture):
    def break_off(stage, fraction):
        if fraction > 0.8:
            raise KeyboardInterrupt

    site.dataset()
    before = rows_of(site)
    with pytest.raises(KeyboardInterrupt):
        restore_backup(site.engine, site.settings, furniture, replace=True, progress=break_off)
    assert rows_of(site) == before
