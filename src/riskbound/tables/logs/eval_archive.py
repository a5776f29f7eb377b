"""Inspect's ``.eval`` file: a zip of a log's header and samples."""

import io
import json
import lzma
import re
import zipfile
import zlib
from pathlib import Path
from typing import Any

import zstandard

from riskbound._base.refusal import Refusal
from riskbound.tables.files.limits import check_length, check_unpacked
from riskbound.tables.files.source import ZIP_MAGIC
from riskbound.tables.logs.limits import ValueCount

_ZSTANDARD = 93  # a zip member's compression method, which zipfile reads only from Python 3.14
_WANTED = ("id", "epoch", "input", "choices", "target", "scores", "metadata", "invalidation")
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError, zstandard.ZstdError, json.JSONDecodeError),
    *(EOFError, OSError, RuntimeError),
)


def read_eval_archive(path: Path, name: str) -> dict[str, Any] | None:
    """Return an Inspect ``.eval`` file as its JSON form would be, or None for any other file."""
    if not path.is_file() or not (zipfile.is_zipfile(path) or _is_cut_short(path)):
        return None
    try:
        with zipfile.ZipFile(path) as archive:
            members = {each.filename: each for each in archive.infolist()}  # a retry replaces
            if members.keys().isdisjoint({"header.json", "_journal/start.json"}):
                return None
            check_unpacked(name, sum(m.file_size for m in members.values()), path.stat().st_size)
            values = ValueCount(path, name)

            def read(member: zipfile.ZipInfo) -> Any:
                check_length(f"{name}, {member.filename}", document=member.file_size)
                return json.loads(values.add(_unpacked(archive, member)))

            if "header.json" not in members:
                return dict(read(members["_journal/start.json"])) | {"status": "started"}
            samples = (
                read(member)
                for filename, member in members.items()
                if re.fullmatch(r"samples/.+\.json", filename)
            )
            parts = {"samples": [{key: each.get(key) for key in _WANTED} for each in samples]}
            if "reductions.json" in members:
                parts["reductions"] = read(members["reductions.json"])
            return {**read(members["header.json"]), **parts}
    except _DAMAGE as error:
        raise Refusal(f"{name} is damaged ({error}). Copy it again.") from error


def _is_cut_short(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix == ".eval" and ZIP_MAGIC.startswith(file.read(4))


def _unpacked(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if member.compress_type != _ZSTANDARD:
        with archive.open(member) as file:
            return file.read(member.file_size)
    stored = zipfile.ZipInfo(member.filename)  # the same bytes, described as uncompressed
    stored.header_offset, stored.flag_bits = member.header_offset, member.flag_bits
    stored.file_size = stored.compress_size = member.compress_size
    packed = io.BytesIO(archive.read(stored))
    reader = zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)
    if zlib.crc32(content := reader.read(member.file_size)) != member.CRC:
        raise zipfile.BadZipFile(f"the checksum of {member.filename} is wrong")
    return content
