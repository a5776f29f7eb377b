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

_ZSTANDARD = 93  # a zip member's compression method, which zipfile reads only from Python 3.14
_WANTED = ("id", "epoch", "input", "choices", "target", "scores", "metadata", "invalidation")
_LEAST_VALUES, _VALUES_PER_BYTE = 5_000_000, 10  # each costs far more to parse than its text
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
            read = _Unpacker(archive, name, path.stat().st_size).read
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


class _Unpacker:
    """Reads an archive's JSON members, as far as the archive's own size warrants."""

    def __init__(self, archive: zipfile.ZipFile, name: str, size: int) -> None:
        self.archive, self.name, self.n_values = archive, name, 0
        self.most_values = max(_LEAST_VALUES, _VALUES_PER_BYTE * size)
        check_unpacked(name, sum(member.file_size for member in archive.infolist()), size)

    def read(self, member: zipfile.ZipInfo) -> Any:
        check_length(f"{self.name}, {member.filename}", document=member.file_size)
        content = _unpacked(self.archive, member)
        self.n_values += sum(map(content.count, b",[{"))
        if self.n_values > self.most_values:
            raise Refusal(
                f"{self.name} is past the limit of {self.most_values:,} JSON values for an archive "
                "of its size. Save the items' scores as a table."
            )
        return json.loads(content)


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
