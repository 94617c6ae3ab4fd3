import stat

import pytest
from typer.testing import CliRunner

from taskmine.cli import app
from taskmine.cli.database import open_database
from taskmine.errors import InputError
from tests.fixtures.app import settings_for
from tests.fixtures.postgres import free_port


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def folder(path, permissions, *files):
    path.mkdir()
    path.chmod(permissions)
    for name in files:
        (path / name).touch()
    return path


def test_a_new_home_and_all_in_it_are_private(tmp_path):
    engine = open_database(settings_for(tmp_path / "home"))
    with engine.connect() as connection:
        connection.exec_driver_sql("SELECT * FROM people")
        paths = [tmp_path / "home", *(tmp_path / "home").iterdir()]
        assert "taskmine.db-wal" in {path.name for path in paths}
        assert {mode(path) & 0o077 for path in paths} == {0}


def test_an_empty_open_folder_is_closed_even_through_a_link(tmp_path):
    (tmp_path / "link").symlink_to(folder(tmp_path / "real", 0o777))
    settings_for(tmp_path / "link").make_home()
    assert mode(tmp_path / "real") == 0o700


def test_a_folder_with_other_uses_keeps_its_mode_and_our_files_are_private(tmp_path):
    home = folder(tmp_path / "projects", 0o755, "notes.txt")
    open_database(settings_for(home))
    assert [mode(home), mode(home / "taskmine.db"), mode(home / "uploads")] == [0o755, 0o600, 0o700]


def test_a_shared_folder_that_anybody_can_write_to_is_refused(tmp_path):
    home = folder(tmp_path / "scratch", 0o1777, "somebody-elses")
    with pytest.raises(InputError, match="anybody can write"):
        settings_for(home).make_home()
    assert mode(home) == 0o1777


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("DATABASE_URL", "mysql://me:hunter2@localhost/x", "must look like postgresql://"),
        ("DATABASE_URL", "hunter2", "must look like postgresql://"),
        ("DATABASE_URL", "postgresql://me:hunter2@127.0.0.1:{port}/x", "Cannot use the database"),
        ("DATABASE_URL", "postgresql://me:hunter2@127.0.0.1/x?port=a", "must look like postgresql://"),
        ("DATABASE_URL", "postgresql://me:my@hunter2@127.0.0.1:{port}/x", "%40"),
        ("HOME", "~nobody-at-all/data", "no home folder for ~nobody-at-all"),
        ("DATABASE_URL", "sqlite:///{tmp}/missing/x.db", "No such file or directory"),
        ("DATABASE_URL", "sqlite:///{tmp}/notes.txt", "not a database"),
        ("HOME", "{tmp}/notes.txt", "TASKMINE_HOME: cannot use"),
        ("PUBLIC_URL", "https://example.com/taskmine", "a host name of its own"),
        ("JOB_SECONDS", "soon", "TASKMINE_JOB_SECONDS"),
    ],
)
def test_a_bad_setting_is_named_and_no_password_is_shown(tmp_path, name, value, cause):
    (tmp_path / "notes.txt").write_text("Not a database. " * 100)
    environment = {"TASKMINE_HOME": str(tmp_path / "home"), "TASKMINE_DATABASE_URL": None}
    environment[f"TASKMINE_{name}"] = value.format(tmp=tmp_path, port=free_port())
    result = CliRunner().invoke(app, ["login"], env=environment)
    assert result.exit_code == 1
    assert cause in result.output
    assert "hunter2" not in result.output
