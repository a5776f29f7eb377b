"""How far a model's file may unpack. Opening one costs no more than its size on disk suggests.

No size is too large in itself, so a forest of gigabytes is saved and loaded. Files are deflated at
level 1, which packs nothing to less than 1 in 230; a model that still breaks a limit is stored
without packing.
"""

import io
import shutil
import zipfile

MOST_SWELLING, ALWAYS_ALLOWED_BYTES = 250, 50_000_000
# Each JSON value costs a Python object. skops spends over 25 bytes on one, before packing.
MOST_VALUES_PER_BYTE, ALWAYS_ALLOWED_VALUES = 10, 1_000_000
_BLOCK = 1 << 22


def excess(dump: bytes) -> str | None:
    """Say which limit a skops file breaks, if any. This unpacks only a little at a time."""
    with zipfile.ZipFile(io.BytesIO(dump)) as archive:
        members = archive.infolist()
        # Only these unpack in pieces.
        if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
            return "it is packed in a way that riskbound does not write"
        most = max(ALWAYS_ALLOWED_BYTES, MOST_SWELLING * len(dump))
        if sum(member.file_size for member in members) > most:
            return f"it unpacks to over {most:,} bytes"
        n_values, most = 0, max(ALWAYS_ALLOWED_VALUES, MOST_VALUES_PER_BYTE * len(dump))
        if archive.getinfo("schema.json").file_size <= most:
            return None
        with archive.open("schema.json") as schema:
            while block := schema.read(_BLOCK):
                if (n_values := n_values + sum(map(block.count, b",[{"))) > most:
                    return f"it describes over {most:,} values"
    return None


def within_limits(dump: bytes) -> bytes:
    """Return a dump as it is; or without packing, if it would be refused for its size."""
    if excess(dump) is None:
        return dump
    plain = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(dump)) as packed, zipfile.ZipFile(plain, "w") as archive:
        for name in packed.namelist():
            with packed.open(name) as source, archive.open(name, "w", force_zip64=True) as target:
                shutil.copyfileobj(source, target)
    return plain.getvalue()
