"""A path or standard input as bytes, unpacked."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from riskbound._base.refusal import Refusal
from riskbound.tables.files.limits import check_size, check_unpacked

_BLOCK, _KEPT_UNMEASURED = 1 << 20, 1 << 28
ZIP_MAGIC = b"PK\x03\x04"
_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\x00": lzma.open,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
}
# By their first bytes: what the file is, and how its own program writes a table that we read.
_OTHER_FORMATS = {
    rb"\$FL[23]@\(#\)|.{200,500}SPSSPORT": ("an SPSS file", "In SPSS, save it as CSV or Stata."),
    rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB": ("a SAS file", "In SAS, export it as CSV."),
    rb"(RD[ABX][23]\n)?X\n\0\0\0": ("an R data file", "In R, save the table with write.csv."),
    rb"ARROW1\0|FEA1.{0,8}\0": ("an Arrow or Feather file", "Save it as Parquet or CSV."),
    rb"\x80[\x02-\x05]": ("a pickle", "Save the table as Parquet or CSV, or pass it from Python."),
    rb"\x93NUMPY": ("a NumPy file", "Save it as CSV, or pass the array from Python."),
    rb"MATLAB \d\.\d MAT-file": ("a MATLAB file", "In MATLAB, save it with writetable."),
    rb"\x89HDF": ("an HDF5 file", "Save the table as Parquet or CSV."),
    rb"SQLite format 3\0": ("an SQLite database", "Export the table as CSV."),
    rb"%PDF-\d": ("a PDF document", "Give the table itself, as CSV or Excel."),
}
_DAMAGE = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def source_name(path: Path | str) -> str:
    """Return what messages call the file."""
    return "standard input" if str(path) == "-" else Path(path).name or str(path)


def read_bytes(path: Path | str) -> bytes:
    """Return a file's content, unpacked if it is compressed. "-" is standard input."""
    with open_content(path) as stream:
        return stream.getvalue() if isinstance(stream, io.BytesIO) else stream.read()


def open_content(path: Path | str) -> IO[bytes]:
    """Return the same as a stream that can seek. A plain file stays on its disk."""
    name = source_name(path)
    if str(path) == "-":
        return _unpack(_gathered(sys.stdin.buffer, name), name)
    path = Path(path).expanduser()
    if not path.exists():
        raise FileNotFoundError(f"There is no file {path}. Check the name and the folder.")
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder. Name a file in it.")
    check_size(name, bytes=path.stat().st_size)
    if path.is_file():
        return _unpack(path.open("rb"), name)
    with path.open("rb") as pipe:
        return _unpack(_gathered(pipe, name), name)


def opening_if_plain(path: Path | str, size: int) -> bytes | None:
    """Return the first bytes of a file that lies unpacked on a disk, and None for anything else."""
    if str(path) == "-" or not (file := Path(path).expanduser()).is_file():
        return None
    with file.open("rb") as stream:
        opening = stream.read(size)
    return None if opening.startswith((ZIP_MAGIC, *_UNPACKERS)) else opening


class PlainFile:
    """A file that may be read several times, so long as it stays the same."""

    def __init__(self, path: Path | str) -> None:
        self._name, self._path = source_name(path), Path(path).expanduser().absolute()
        self._state = self._find_state()

    @contextmanager
    def open(self, *, may_grow: bool = False) -> Iterator[IO[bytes]]:
        """Open it again. If it ``may_grow``, the caller checks the rows that it had before."""
        self._refuse_change(may_grow)
        try:
            with self._path.open("rb") as stream:
                yield stream
        finally:
            self._refuse_change(may_grow)

    def changed(self) -> Refusal:
        """Return the error for a file that is not as it was."""
        return Refusal(f"{self._name} changed while it was being read. Give a copy of it.")

    def _find_state(self) -> tuple[int, ...]:
        with suppress(OSError):
            found = self._path.stat()
            return found.st_size, found.st_ino, found.st_mtime_ns, found.st_ctime_ns
        return (0,)

    def _refuse_change(self, may_grow: bool) -> None:
        state = self._find_state()
        if state != self._state and not (may_grow and state[0] > self._state[0]):
            raise self.changed()


def opening_bytes(stream: IO[bytes], size: int) -> bytes:
    """Return a stream's first bytes, and leave it at its start."""
    stream.seek(0)
    opening = stream.read(size)
    stream.seek(0)
    return opening


def _gathered(file: IO[bytes], name: str) -> io.BytesIO:
    content = io.BytesIO()
    while block := file.read(_BLOCK):
        check_size(name, bytes=content.tell() + len(block))
        content.write(block)
    return content


def _unpack(stream: IO[bytes], name: str) -> IO[bytes]:
    opening = opening_bytes(stream, 8)
    if not opening.startswith((ZIP_MAGIC, *_UNPACKERS)):
        return stream
    with stream:
        data = stream.read()
    try:
        if opening.startswith(ZIP_MAGIC):
            return _unzip(data, name)
        (unpacker,) = (each for magic, each in _UNPACKERS.items() if opening.startswith(magic))
        return _unpacked(lambda: unpacker(io.BytesIO(data)), len(data), name)
    except _DAMAGE as error:
        raise Refusal(
            f"{name} cannot be unpacked ({error}). It may be cut short: copy or save it again."
        ) from error


def _unpacked(start: Callable[[], IO[bytes]], packed: int, name: str) -> io.BytesIO:
    """Keep a small content at once. Measure a large one first, so that a refusal costs little."""
    content, size = io.BytesIO(), 0
    with start() as file:
        while block := file.read(_BLOCK):
            check_unpacked(name, size := size + len(block), packed)
            if size <= _KEPT_UNMEASURED:
                content.write(block)
    if size > _KEPT_UNMEASURED:
        content.close()
        with start() as file:
            content = _gathered(file, name)
    content.seek(0)
    return content


def _unzip(data: bytes, name: str) -> io.BytesIO:
    """Return an archive's only file, or the archive itself if it is a workbook."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_unpacked(name, sum(member.file_size for member in archive.infolist()), len(data))
        members = [
            member
            for member in archive.namelist()
            if not member.endswith(("/", ".DS_Store")) and not member.startswith("__MACOSX/")
        ]
        if {"[Content_Types].xml", "content.xml"} & set(members):
            return io.BytesIO(data)
        if len(members) != 1:
            raise Refusal(
                f"{name} is an archive of {len(members)} files. Unpack it and name the table."
            )
        return _unpacked(lambda: archive.open(members[0]), len(data), name)


def refuse_other_formats(data: bytes, name: str) -> None:
    """Name a format that is not read, which would otherwise look like a fault of encoding."""
    for opening, (kind, fix) in _OTHER_FORMATS.items():
        if re.match(opening, data, re.DOTALL):
            raise Refusal(f"{name} is {kind}, which riskbound does not read. {fix}")
