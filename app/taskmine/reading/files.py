"""From paths to streams of bytes: folders are walked, and archives unpacked within their limits."""

import bz2
import io
import lzma
import os
import re
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

from isal import igzip, isal_zlib

from taskmine.errors import InputError, LimitError
from taskmine.reading import limits

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

HEAD_BYTES = 2**16
_CHUNK_BYTES = 2**22
_SUSPECT_RATIO = 30  # Low, since a decompressor reads ahead.
_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": igzip.open,
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": zstd.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_DAMAGE: Any = (
    OSError,
    EOFError,
    zlib.error,
    isal_zlib.error,
    zipfile.BadZipFile,
    lzma.LZMAError,
    zstd.ZstdError,
)
# What sits beside logs in an export: hidden files, Spark's markers, Office's locks, notes.
_CLUTTER = re.compile(
    r"\..*|__MACOSX|_(SUCCESS|metadata|common_metadata|committed_.*|started_.*)|~\$.*"
    r"|(readme|licen[cs]e)(\.\w+)?|.*\.(md|crc|pdf|png)|thumbs\.db|desktop\.ini",
    re.IGNORECASE,
)


class Part(NamedTuple):
    """One unpacked file."""

    name: str
    stream: IO[bytes]
    head: bytes  # The first bytes, which the stream still holds.
    is_on_disk: bool

    @property
    def suffix(self) -> str:
        return PurePosixPath(re.sub(r"\.(gz|gzip|zst|zstd|bz2|xz)$", "", self.name.lower())).suffix

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """For the formats that keep their index at the end."""
        if self.is_on_disk:
            self.stream.seek(0)
            yield self.stream
            return
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(self.stream, copy)
            copy.seek(0)
            yield copy


def list_files(source: Any) -> dict[str, Path]:
    """Each file by the name that messages call it."""
    if isinstance(source, Mapping):
        files = {str(name): Path(path) for name, path in source.items()}
    else:
        is_several = isinstance(source, Iterable) and not isinstance(source, str)
        given: list[Any] = list(source) if is_several else [source]
        if not all(isinstance(path, str | os.PathLike) for path in given):
            raise InputError(
                "A log is a path, a list of paths, or a pandas or polars frame. "
                "For lists of operation names, use Log.from_sessions."
            )
        once = {os.path.realpath(file): file for path in given for file in _files_at(Path(path))}
        files = {str(file): file for file in once.values()}
    if not files:
        raise InputError("There are no files to read.")
    return files


def _files_at(path: Path) -> list[Path]:
    if not os.path.isdir(path):  # noqa: PTH112 - unlike Path.is_dir, it never raises
        return [path]
    found = (str(file.relative_to(path).as_posix()) for file in path.rglob("*") if file.is_file())
    if not (names := logs_among(found)):
        raise InputError(f"The folder {path} holds no log files.")
    return [path / name for name in names]


def logs_among(names: Iterable[str]) -> list[str]:
    """In the order people count: part 2 comes before part 10."""
    logs = (name for name in names if not any(map(_CLUTTER.fullmatch, PurePosixPath(name).parts)))
    return sorted(logs, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), name))


class Unpacker:
    """Opens files one after another, and keeps count of the bytes for progress and for the limits."""

    def __init__(self, files: dict[str, Path]) -> None:
        self._files = files
        self._sizes = [_size_of(name, path) for name, path in files.items()]
        self._packed_total = sum(self._sizes)
        self._packed_done = 0
        self._unpacked = 0
        self._members = 0
        self.fraction = 0.0

    def __iter__(self) -> Iterator[Part]:
        for (name, path), size in zip(self._files.items(), self._sizes, strict=True):
            with _naming_damage(name), io.BufferedReader(io.FileIO(path), HEAD_BYTES) as self._file:
                yield from self._unpack(Part(name, self._file, self._file.peek(), self._file.seekable()), 0)
            self._packed_done += size

    def note_progress(self) -> None:
        if not self._file.closed and self._file.seekable():
            self.fraction = min(1.0, (self._packed_done + self._file.tell()) / max(self._packed_total, 1))

    def _unpack(self, part: Part, depth: int) -> Iterator[Part]:
        if depth > limits.MAX_PACKING_DEPTH:
            raise LimitError(f"{part.name} is packed past the limit of {limits.MAX_PACKING_DEPTH} layers.")
        for magic, decompress in _DECOMPRESSORS.items():
            if re.match(magic, part.head):
                inner = self._metered(part.name, decompress(part.stream), part.stream)
                yield from self._unpack(inner, depth + 1)
                return
        if part.head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            with part.seekable() as file, _naming_damage(part.name):
                yield from self._unzip(part._replace(stream=file, is_on_disk=True), depth)
        else:
            yield part

    def _unzip(self, part: Part, depth: int) -> Iterator[Part]:
        archive = zipfile.ZipFile(part.stream)
        members = {member.filename: member for member in archive.infolist() if not member.is_dir()}
        self._members += len(members)
        if self._members > limits.MAX_FILES:
            raise LimitError(f"{part.name} holds more than the limit of {limits.MAX_FILES:,} files.")
        declared = sum(member.file_size for member in members.values())
        self._check_size(part.name, self._unpacked + declared, self._packed_total)
        if members.keys() & {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}:
            yield part
            return
        if "[Content_Types].xml" in members:
            raise InputError(f"{part.name} is an Office document, not a log.")
        for name in logs_among(members):
            try:
                stream = archive.open(members[name])
            except RuntimeError as error:
                raise InputError(
                    f"{part.name} has a password or a rare kind of compression. Unpack it first."
                ) from error
            yield from self._unpack(self._metered(f"{part.name}/{name}", stream), depth + 1)

    def _metered(self, name: str, stream: IO[bytes], packed: IO[bytes] | None = None) -> Part:
        def chunks() -> Iterator[bytes]:
            held: list[bytes] = []
            size = 0
            while True:
                with _naming_damage(name):
                    chunk = stream.read(_CHUNK_BYTES)
                held.append(chunk)
                size, self._unpacked = size + len(chunk), self._unpacked + len(chunk)
                self._check_size(name, self._unpacked, self._packed_total)
                taken = packed.tell() if packed and self._packed_total else 0
                self._check_size(name, size, taken)
                # What looks like a bomb is held back, to be refused before any time goes into parsing.
                if not (
                    chunk
                    and taken
                    and size > _SUSPECT_RATIO * taken
                    and size <= limits.RATIO_APPLIES_FROM_BYTES
                ):
                    yield from held
                    held.clear()
                if not chunk:
                    return

        buffered = io.BufferedReader(_Reader(chunks()), HEAD_BYTES)
        return Part(name, buffered, buffered.peek(), is_on_disk=False)

    @staticmethod
    def _check_size(name: str, unpacked: int, packed: int) -> None:
        """`packed` is zero where it is unknown, as for a pipe."""
        if unpacked > limits.MAX_UNPACKED_BYTES:
            raise LimitError(f"{name} unpacks past the limit of {limits.MAX_UNPACKED_BYTES // 2**30} GB.")
        if packed and unpacked > max(limits.RATIO_APPLIES_FROM_BYTES, limits.MAX_PACKING_RATIO * packed):
            raise LimitError(
                f"{name} unpacks past the limit of {limits.MAX_PACKING_RATIO} times its own size. "
                "If it is a real log, unpack it first."
            )


class _Reader(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._rest, self._position = chunks, memoryview(b""), 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(rest))
        buffer[:size], self._rest = rest[:size], rest[size:]
        self._position += size
        return size


def _size_of(name: str, path: Path) -> int:
    with _naming_damage(name):
        return path.stat().st_size


@contextmanager
def _naming_damage(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except FileNotFoundError as error:
        raise InputError(f"{name} does not exist.") from error
    except (*_DAMAGE, NotImplementedError, ValueError) as error:
        if reason := getattr(error, "strerror", None):
            raise InputError(f"{name} cannot be read: {reason}.") from error
        raise InputError(f"{name} is truncated or damaged, and cannot be unpacked.") from error
