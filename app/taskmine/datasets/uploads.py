"""Uploaded files on their way to becoming a dataset. They are kept under generated names."""

import json
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from secrets import token_hex

from fastapi import UploadFile

from taskmine.errors import InputError, NotFoundError
from taskmine.reading import ReadingOptions
from taskmine.reading.preview import FirstRows, Preview, first_rows, preview
from taskmine.settings import Settings
from taskmine.store.cache import remembered

LARGEST_UPLOAD = 8_000_000_000
LONGEST_NAME = 200

_NAMES = "names.json"
_FIRST_ROWS_BYTES = 30_000_000


@dataclass(frozen=True)
class Upload:
    folder: Path
    names: list[str]  # As the user knows them. The files themselves are numbered in this order.

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def paths(self) -> dict[str, Path]:
        return {name: self.folder / str(number) for number, name in enumerate(self.names)}

    def preview(self, options: ReadingOptions) -> Preview:
        opening = ReadingOptions(format=options.format, encoding=options.encoding, sheet=options.sheet)

        def kept_rows() -> FirstRows:
            key = ("upload", self.id, opening)
            return remembered(key, lambda: first_rows(self.paths, opening), size=_FIRST_ROWS_BYTES)

        found = preview(kept_rows, options)
        if found.problem and options.columns:  # Naming columns can change which row is the header.
            return preview(lambda: first_rows(self.paths, options), options)
        return found


@contextmanager
def new_upload(settings: Settings, names: Sequence[str]) -> Iterator[Upload]:
    """An empty upload for the body to fill. If the body fails, nothing is left."""
    upload = Upload(settings.uploads / token_hex(16), list(names))
    upload.folder.mkdir()
    try:
        (upload.folder / _NAMES).write_text(json.dumps(upload.names))
        yield upload
    except BaseException:
        shutil.rmtree(upload.folder, ignore_errors=True)
        raise


@contextmanager
def receiving(settings: Settings, files: Sequence[UploadFile]) -> Iterator[Upload]:
    files = [file for file in files if file.filename]
    if not files:
        raise InputError("Choose at least one file.")
    names: dict[str, None] = {}
    for number, file in enumerate(files, 1):
        name = "".join(filter(str.isprintable, str(file.filename)))[-LONGEST_NAME:]
        while name in names or not name:
            name = f"{number}/{name}"
        names[name] = None
    with new_upload(settings, list(names)) as upload:
        for file, path in zip(files, upload.paths.values(), strict=True):
            with path.open("wb") as saved:
                shutil.copyfileobj(file.file, saved, 2**20)
        yield upload


def fetch_upload(settings: Settings, upload_id: str) -> Upload:
    folder = settings.uploads / upload_id
    if not (re.fullmatch(r"[0-9a-f]{32}", upload_id) and (folder / _NAMES).is_file()):
        raise NotFoundError("This upload is gone: it was imported, discarded, or left for a day.")
    folder.touch()  # Keeps it from the sweeper for another day.
    return Upload(folder, json.loads((folder / _NAMES).read_text()))
