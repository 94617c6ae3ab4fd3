"""Settings, read from `TASKMINE_*` environment variables."""

from pathlib import Path
from typing import Any

from platformdirs import user_data_path
from pydantic import Field, HttpUrl, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from taskmine.errors import InputError

_PACKAGE = Path(__file__).parent
# A wheel holds templates, static files and migrations inside the package; a checkout has them at its top.
RESOURCES = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parents[1]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="TASKMINE_", env_ignore_empty=True)

    home: Path = Field(default_factory=lambda: user_data_path("taskmine"))
    database_url: SecretStr | None = None
    owner_token: SecretStr | None = None
    public_url: HttpUrl | None = None
    job_seconds: float = Field(3600, gt=0)
    job_megabytes: int = Field(12_000, gt=0)

    @property
    def uploads(self) -> Path:
        return self.home / "uploads"

    def make_home(self) -> None:
        try:
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.uploads.mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise InputError(f"TASKMINE_HOME: cannot use {self.home}: {error.strerror}.") from error


def load_settings(**overrides: Any) -> Settings:
    try:
        return Settings(**overrides)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"TASKMINE_{str(problem['loc'][0]).upper()}: {problem['msg']}.") from None
