"""Settings, read from `TASKMINE_*` environment variables."""

import os
import stat
import tempfile
from pathlib import Path
from typing import Any

from platformdirs import user_data_path
from pydantic import Field, HttpUrl, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from taskmine.errors import InputError

_PACKAGE = Path(__file__).parent
# A wheel holds templates, static files and migrations inside the package; a checkout has them at its top.
RESOURCES = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parents[1]
_OWN_ENTRIES = ("taskmine.db", "uploads", "address", "lost+found")


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="TASKMINE_", env_ignore_empty=True)

    home: Path = Field(default_factory=lambda: user_data_path("taskmine"))
    database_url: SecretStr | None = None
    owner_token: SecretStr | None = None
    public_url: HttpUrl | None = None
    job_seconds: float = Field(3600, gt=0)
    job_megabytes: int = Field(12_000, gt=0)

    @field_validator("home")
    @classmethod
    def _in_full(cls, home: Path) -> Path:
        try:
            return home.expanduser().absolute()
        except RuntimeError:
            raise ValueError(f"there is no home folder for {home.parts[0]}") from None

    @field_validator("public_url")
    @classmethod
    def _bare_origin(cls, url: HttpUrl | None) -> HttpUrl | None:
        if url and (url.path not in (None, "/") or url.query or url.fragment or url.username):
            raise ValueError("Taskmine needs a host name of its own, as in https://taskmine.example.com")
        return url

    @property
    def database_file(self) -> Path:
        return self.home / "taskmine.db"

    @property
    def place(self) -> str:
        """Where the data is, in words that hold no password."""
        return "the database of TASKMINE_DATABASE_URL" if self.database_url else str(self.home)

    @property
    def uploads(self) -> Path:
        return self.home / "uploads"

    def make_home(self) -> None:
        try:
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            _keep_private(self.home.resolve())
            self.uploads.mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise InputError(f"TASKMINE_HOME: cannot use {self.home}: {error.strerror}.") from error


def load_settings(**overrides: Any) -> Settings:
    try:
        return Settings(**overrides)
    except ValidationError as error:
        problem = error.errors()[0]
        message = problem["msg"].removeprefix("Value error, ")
        raise InputError(f"TASKMINE_{str(problem['loc'][0]).upper()}: {message}.") from None


def _keep_private(home: Path) -> None:
    """Close a folder that is Taskmine's alone. In one with other uses, only our own files are private."""
    status = home.stat()
    if os.name != "posix" or not status.st_mode & 0o077:
        return
    ours_alone = all(entry.name.startswith(_OWN_ENTRIES) for entry in home.iterdir())
    if ours_alone and status.st_uid == os.geteuid() and home != Path(tempfile.gettempdir()).resolve():
        home.chmod(0o700)
    elif status.st_mode & stat.S_IWOTH:
        raise InputError(
            f"TASKMINE_HOME: anybody can write to {home}, and so plant files there. Use {home / 'taskmine'}."
        )
