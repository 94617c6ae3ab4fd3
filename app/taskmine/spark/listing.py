"""The files behind some paths, on any file system that Spark can reach."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from taskmine.errors import InputError
from taskmine.reading.files import HEAD_BYTES, logs_among

_GLOB_CHARACTERS = re.compile(r"[\\*?\[\]{}]")


class File(NamedTuple):
    name: str  # As messages call it.
    path: str  # With its scheme, as Hadoop writes it.
    size: int

    @property
    def glob(self) -> str:
        """Spark takes every path for a pattern."""
        return _GLOB_CHARACTERS.sub(r"\\\g<0>", self.path)


class Hadoop:
    """PySpark has no public way to list or open files, so this goes through its Java gateway."""

    def __init__(self, context: Any) -> None:
        self._path = context._jvm.org.apache.hadoop.fs.Path
        self._settings = context._jsc.hadoopConfiguration()

    def files_at(self, paths: Sequence[str]) -> list[File]:
        """In the order of a single machine: as given, and within a folder as people count."""
        once = {file.path: file for path in paths for file in self._files_at(path)}
        if not once:
            raise InputError("There are no files to read.")
        return list(once.values())

    def exists(self, given: str) -> bool:
        path = self._path(given or ".")
        return bool(path.getFileSystem(self._settings).exists(path))

    def head(self, file: File) -> bytes:
        path = self._path(file.path)
        stream = path.getFileSystem(self._settings).open(path)
        try:
            return bytes(stream.readNBytes(HEAD_BYTES))
        finally:
            stream.close()

    def _files_at(self, given: str) -> Iterator[File]:
        # Hadoop would take the colon in a bare name for the end of a scheme.
        is_bare = ":" in given and not re.match(r"[\w+.-]*:?/", given)
        literal = os.path.abspath(given) if is_bare else given  # noqa: PTH100 - Path would not tidy ".."
        path = self._path(literal or ".")
        system = path.getFileSystem(self._settings)
        is_literal = system.exists(path)
        matches = [system.getFileStatus(path)] if is_literal else list(system.globStatus(path) or ())
        if not matches:
            raise InputError(f"{given} does not exist.")
        for status in matches:
            root = status.getPath().toString()
            name = given.rstrip("/") if is_literal else root
            if not status.isDirectory():
                yield File(name, root, status.getLen())
                continue
            sizes = {inner[len(root) :].lstrip("/"): size for inner, size in _walk(system, status)}
            if not (logs := logs_among(sizes)):
                raise InputError(f"The folder {name} holds no log files.")
            yield from (File(f"{name}/{log}", f"{root}/{log}", sizes[log]) for log in logs)


def _walk(system: Any, folder: Any) -> Iterator[tuple[str, int]]:
    for status in system.listStatus(folder.getPath()):
        path = status.getPath().toString()
        if not status.isDirectory():
            yield path, status.getLen()
        elif not path.endswith("/_temporary"):  # What an unfinished Spark job leaves.
            yield from _walk(system, status)
