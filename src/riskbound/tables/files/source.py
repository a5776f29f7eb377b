"""A path or standard input as bytes, unpacked, and those bytes as text."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

import chardet

from riskbound._base.refusal import Refusal
from riskbound.tables.files.limits import check_size
from riskbound.tables.read_options import READING, ReadOptions

_BLOCK = 1 << 24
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
    name = source_name(path)
    if str(path) == "-":
        data = b"".join(_blocks(sys.stdin.buffer, name))
    else:
        path = Path(path).expanduser()
        if not path.exists():
            raise FileNotFoundError(f"There is no file {path}. Check the name and the folder.")
        if path.is_dir():
            raise IsADirectoryError(f"{path} is a folder. Name a file in it.")
        check_size(name, bytes=path.stat().st_size)
        with path.open("rb") as file:
            data = file.read() if path.is_file() else b"".join(_blocks(file, name))
    try:
        return _unpack(data, name)
    except _DAMAGE as error:
        raise Refusal(
            f"{name} cannot be unpacked ({error}). It may be cut short: copy or save it again."
        ) from error


def _blocks(file: IO[bytes], name: str) -> Iterator[bytes]:
    size = 0
    while block := file.read(_BLOCK):
        size += len(block)
        check_size(name, bytes=size)
        yield block


def _unpack(data: bytes, name: str) -> bytes:
    if data.startswith(ZIP_MAGIC):
        return _unzip(data, name)
    for magic, unpacker in _UNPACKERS.items():
        if data.startswith(magic):
            # Measure first and keep nothing, so that a refusal costs no memory.
            for _ in _blocks(unpacker(io.BytesIO(data)), name):
                pass
            return bytes(unpacker(io.BytesIO(data)).read())
    return data


def _unzip(data: bytes, name: str) -> bytes:
    """Return an archive's only file, or the archive itself if it is a workbook."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_size(name, bytes=sum(member.file_size for member in archive.infolist()))
        members = [
            member
            for member in archive.namelist()
            if not member.endswith(("/", ".DS_Store")) and not member.startswith("__MACOSX/")
        ]
        if {"[Content_Types].xml", "content.xml"} & set(members):
            return data
        if len(members) != 1:
            raise Refusal(
                f"{name} is an archive of {len(members)} files. Unpack it and name the table."
            )
        return archive.read(members[0])


def reopen(path: Path | str, data: bytes) -> IO[bytes]:
    """Return ``data`` as a stream: from its file if it lies there as it is, to spare the memory."""
    file = Path(path).expanduser()
    if str(path) != "-" and file.is_file() and file.stat().st_size == len(data):
        with file.open("rb") as stream:
            is_as_stored = data.startswith(stream.read(64))
        if is_as_stored:
            return file.open("rb")
    return io.BytesIO(data)


def refuse_other_formats(data: bytes, name: str) -> None:
    """Name a format that is not read, which would otherwise look like a fault of encoding."""
    for opening, (kind, fix) in _OTHER_FORMATS.items():
        if re.match(opening, data, re.DOTALL):
            raise Refusal(f"{name} is {kind}, which riskbound does not read. {fix}")


def find_encoding(data: bytes, name: str, options: ReadOptions) -> str:
    """Return the encoding that the user gave, and otherwise the one that the bytes are in."""
    usual = ["ascii", "utf-8", "utf-8-sig", "utf-16", options.legacy_encoding]
    encoding = (
        options.encoding
        or chardet.detect(
            data, max_bytes=len(data) + 1, include_encodings=usual, no_match_encoding=None
        )["encoding"]
    )
    if encoding is None:
        raise Refusal(
            f"{name} is not an Excel, Parquet or Stata file, nor text in UTF-8, UTF-16 or "
            f"{options.legacy_encoding}.",
            "Save it as CSV, or name its encoding with {encoding}.",
            **READING,
        )
    return encoding


def text_lines(data: bytes | IO[bytes], name: str, encoding: str) -> Iterator[str]:
    """Yield the lines of text, each ending in a plain newline. A stream is closed at the end."""
    stream = io.BytesIO(data) if isinstance(data, bytes) else data
    try:
        with io.TextIOWrapper(stream, encoding=encoding) as text:
            for line in text:
                yield line.lstrip("\ufeff")  # files joined end to end keep their marks
    except UnicodeError as error:
        raise Refusal(
            f"{name} is not {encoding} text throughout.",
            "Name its encoding with {encoding}, or save it as UTF-8.",
            **READING,
        ) from error
