"""Zip files in memory, as workbooks, logs and saved models are."""

import io
import zipfile


def zipped(members, method=zipfile.ZIP_STORED):
    """Return an archive of each name's content."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def deflated(members):
    return zipped(members, zipfile.ZIP_DEFLATED)


def unzipped(content):
    """Return each member's content, by its name."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
