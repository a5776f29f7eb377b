"""The SQLite file: settings and labels, written once, and a row for each query, only ever added.

Each operation opens the file anew and is one transaction. A query's row carries all the state that
the next query needs, and there is no index to keep in step, so a query is either there or not.
SQLite does not notice a changed value, so from format 2 every row has a checksum.
"""

import errno
import hashlib
import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from riskbound._base.refusal import Refusal

FORMAT = 2
APPLICATION_ID = int.from_bytes(b"RBLG")
SECONDS_TO_WAIT = 60.0
_NAMES = "names"  # a secret that lists the others, so that none can go missing

_TABLES = (
    "CREATE TABLE settings (json TEXT NOT NULL, checksum BLOB NOT NULL)",
    "CREATE TABLE secrets (name TEXT NOT NULL, data BLOB NOT NULL, checksum BLOB NOT NULL)",
    """CREATE TABLE queries (
        number INTEGER PRIMARY KEY, submitted TEXT NOT NULL, name TEXT, digest BLOB NOT NULL,
        value REAL, is_hit INTEGER NOT NULL, n_hits INTEGER NOT NULL, state REAL NOT NULL,
        checksum BLOB NOT NULL
    )""",
)


class Record(NamedTuple):
    """One query. ``digest`` hashes its predictions alone, and ``value`` is what was revealed.

    A hit is an improvement or an overfit, and ``n_hits`` counts them up to and including this
    query. ``state`` is the mechanism's own, and may be secret.
    """

    number: int
    submitted: str
    name: str | None
    digest: bytes
    value: float | None
    is_hit: bool
    n_hits: int
    state: float


class Ledger:
    """The file, within one transaction."""

    def __init__(self, connection: sqlite3.Connection, version: int) -> None:
        self._run, self._has_checksums = connection.execute, version > 1

    def settings(self) -> dict[str, Any]:
        """Return what was fixed at creation, all of which submitters may know."""
        try:
            ((text,),) = self._rows("SELECT * FROM settings")
            return dict(json.loads(text))
        except (ValueError, TypeError):
            raise _Changed("its settings cannot be read") from None

    def secrets(self) -> dict[str, bytes]:
        """Return the labels, and whatever else there is about each row."""
        secrets = dict(self._rows("SELECT * FROM secrets"))
        if self._has_checksums and secrets.pop(_NAMES, None) != _names(secrets):
            raise _Changed("a part of its rows is lost")
        return secrets

    def records(self) -> list[Record]:
        """Return every query, in order."""
        records = self._select("ORDER BY number")
        if any(record.number != number for number, record in enumerate(records, 1)):
            raise _Changed("a query is lost")
        return records

    def last(self) -> Record | None:
        """Return the latest query."""
        return next(iter(self._select("ORDER BY number DESC LIMIT 1")), None)

    def find(self, digest: bytes, name: str | None) -> Record | None:
        """Return the query that had these predictions; of several, the one with this name."""
        found = self._select("WHERE digest = ? ORDER BY name IS NOT ?, number", digest, name)
        return next(iter(found), None)

    def add(self, record: Record) -> None:
        """Append a query."""
        self.insert("queries", *record)

    def insert(self, table: str, *values: object) -> None:
        """Append a row to one of the tables."""
        row = (*values, _checksum(values)) if self._has_checksums else values
        self._run(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)

    def _select(self, clause: str, *values: object) -> list[Record]:
        return list(map(Record._make, self._rows(f"SELECT * FROM queries {clause}", *values)))

    def _rows(self, query: str, *values: object) -> list[Any]:
        # A cursor that is left unread keeps the file locked for as long as a traceback holds it.
        with closing(self._run(query, values)) as cursor:
            if self._has_checksums != (cursor.description[-1][0] == "checksum"):
                raise _Changed("its tables are not those of its format")
            rows = cursor.fetchall()
        if not self._has_checksums:
            return rows
        if any(_checksum(row[:-1]) != row[-1] for row in rows):
            raise _Changed("a checksum differs")
        return [row[:-1] for row in rows]


class _Changed(Exception):
    """The file is a sound database, but does not hold what was written."""


def _checksum(values: Iterable[Any]) -> bytes:
    """Hash a row as SQLite gives it back, for which 1, 1.0 and True are alike."""
    digest = hashlib.sha256()
    for value in values:
        if isinstance(value, bytes):
            content = b"b" + value
        elif isinstance(value, str):
            content = b"s" + value.encode()
        else:
            content = b"" if value is None else (float(value) + 0.0).hex().encode()
        digest.update(len(content).to_bytes(8, "little") + content)
    return digest.digest()


def _names(secrets: Iterable[str]) -> bytes:
    return " ".join(sorted(secrets)).encode()


def create_ledger(path: Path, settings: Mapping[str, Any], secrets: Mapping[str, bytes]) -> None:
    """Write a new ledger that only its owner can read, and never over another file."""
    try:
        os.close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))
    except FileExistsError:
        raise Refusal(
            f"{path} exists already, and is never replaced: a new ledger for the same rows would "
            "forget the queries that they have answered. For new rows, choose another name."
        ) from None
    try:
        with _transaction(path, "IMMEDIATE") as connection:
            connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            connection.execute(f"PRAGMA user_version = {FORMAT}")
            for table in _TABLES:
                connection.execute(table)
            ledger = Ledger(connection, FORMAT)
            ledger.insert("settings", json.dumps(settings))
            for name, data in {**secrets, _NAMES: _names(secrets)}.items():
                ledger.insert("secrets", name, data)
    except BaseException:
        path.unlink()
        raise


@contextmanager
def open_ledger(path: Path, *, write: bool = False) -> Iterator[Ledger]:
    """Yield the ledger, to one writer at a time. What was added is on disk once the block ends."""
    if not path.is_file():
        raise Refusal(f"There is no ledger at {path}. If it was moved, give its new name.")
    with _transaction(path, "IMMEDIATE" if write else "DEFERRED") as connection:
        if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise _not_a_ledger(path)
        if not 1 <= (version := connection.execute("PRAGMA user_version").fetchone()[0]) <= FORMAT:
            raise Refusal(
                f"{path} has format {version}, and this version of riskbound reads up to format "
                f"{FORMAT}. Upgrade riskbound."
            )
        try:
            yield Ledger(connection, version)
        except _Changed as error:
            raise Refusal(
                f"{path} is damaged ({error}), so it gives no answer. Restore a copy that has all "
                "its queries: an older one would forget some, and void the guarantee."
            ) from None


@contextmanager
def _transaction(path: Path, kind: str) -> Iterator[sqlite3.Connection]:
    uri = f"{path.as_uri()}?mode=rw"  # never creates a file
    try:
        with closing(
            sqlite3.connect(uri, uri=True, timeout=SECONDS_TO_WAIT, isolation_level=None)
        ) as connection:
            # EXTRA also syncs the journal's removal, so that a power cut cannot undo a commit.
            connection.execute("PRAGMA synchronous = EXTRA")
            connection.execute(f"BEGIN {kind}")
            yield connection
            connection.execute("COMMIT")
    except sqlite3.DatabaseError as error:
        raise _explained(error, path) from None
    except UnicodeDecodeError:  # SQLite's own message quotes the damaged text
        raise Refusal(f"{path} is damaged: the names of its tables cannot be read.") from None


def _explained(error: sqlite3.DatabaseError, path: Path) -> Exception:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code == sqlite3.SQLITE_NOTADB:
        return _not_a_ledger(path)
    if code == sqlite3.SQLITE_BUSY:
        return TimeoutError(
            f"Another process has held {path} for {SECONDS_TO_WAIT:g} seconds. Nothing was "
            "counted. Close whatever has it open, and try again."
        )
    may_write = os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)
    if getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_READONLY and may_write:
        return Refusal(f"{path} is damaged: its header forbids writing. Restore a whole copy.")
    if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM):
        return PermissionError(
            f"You may not use {path} ({error}). A query needs write access to the file and its "
            "folder: run as the ledger's owner. Nothing was counted."
        )
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
        return OSError(
            errno.ENOSPC if code == sqlite3.SQLITE_FULL else errno.EIO,
            f"{path} could not be written or read ({error}), so there is no answer. Free some "
            "space, and try again: the same predictions never count twice.",
        )
    return Refusal(
        f"{path} is damaged ({error}). If it was moved after a crash, a file ending in -journal "
        f"stayed behind: put that beside it as {path.name}-journal, and it will fix itself."
    )


def _not_a_ledger(path: Path) -> Refusal:
    if not path.stat().st_size:
        return Refusal(f"{path} is empty, as when its creation was cut short. Remove it.")
    return Refusal(f"{path} is not a ledger. Give the file that `holdout create` made.")
