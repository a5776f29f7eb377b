"""The hashes of data and of documents. Stored files depend on them, so they may not change."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from riskbound._base.frames import each_column
from riskbound._base.inputs import factorise, in_microseconds, is_missing

_AS_THEY_ARE = frozenset({str, int, bool, type(None)})


def hash_values(*data: object) -> str:
    """Hash the values of arrays, frames, sparse matrices and lists, whatever their container."""
    digest = hashlib.sha256()
    for item in data:
        for chunk in _chunks(item):
            digest.update(len(chunk).to_bytes(8, "little"))
            digest.update(chunk)
        digest.update(b"\xff" * 8)
    return digest.hexdigest()


def hash_targets(y: Any, is_classification: bool) -> str:
    """Hash a column of targets, however its classes are spelt."""
    if not is_classification:
        return hash_values(y)
    codes = factorise(y)[1]
    return hash_values(np.unique(codes, return_index=True)[1][codes])  # each class's first row


def _chunks(item: Any) -> Iterator[bytes]:
    if item is None:
        return
    if isinstance(item, Mapping):
        for value in item.values():
            yield from _chunks(value)
    elif hasattr(item, "tocsr"):
        matrix = item.tocsr(copy=True)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        yield from map(_column_bytes, (matrix.indptr, matrix.indices, matrix.data))
    elif hasattr(item, "columns") and hasattr(item, "iloc"):
        yield from map(_column_bytes, each_column(item))
    elif hasattr(item, "columns"):
        yield from (_column_bytes(np.asarray(item[name])) for name in item.columns)
    else:
        array = np.asarray(item, dtype=object if isinstance(item, list | tuple) else None)
        yield from map(_column_bytes, array.reshape(len(array), -1).T if array.size else ())


def _column_bytes(column: np.ndarray) -> bytes:
    if column.dtype.kind == "O" and set(map(type, column)) <= {bool, int, float}:
        column = np.array(column.tolist())
    if column.dtype.kind in "biuf":
        numbers = column.astype("<f8") + 0.0  # one zero, and below, one NaN
        return np.where(np.isnan(numbers), np.nan, numbers).tobytes()
    if column.dtype.kind == "O":  # a gap is None, NaN or NA, as the container likes
        column = np.where(is_missing(column), np.array(None), column)
    column = in_microseconds(column)
    return json.dumps(_date_texts(column) or column.tolist(), default=str).encode()


def _date_texts(column: np.ndarray) -> list[str | None]:
    """Spell whole seconds as ``str`` does each ``datetime``, but all at once; or return nothing."""
    if column.dtype != "M8[us]":
        return []
    seconds, (first, last) = column.astype("M8[s]"), np.array(["0001", "10000"], "M8[s]")
    if not np.all(np.isnat(column) | ((seconds == column) & (seconds >= first) & (seconds < last))):
        return []
    texts = np.datetime_as_string(seconds).tolist()
    return [None if text == "NaT" else text.replace("T", " ") for text in texts]


def checksum(document: object) -> str:
    """Hash what a JSON document says, whatever its layout, its keys' order and 1 or 1.0."""
    return hashlib.sha256(json.dumps(_as_said(document), sort_keys=True).encode()).hexdigest()


def _as_said(value: object) -> object:
    """Return ``value`` as JSON would give it back, but with whole floats as integers."""
    if isinstance(value, float):
        return int(value) if value.is_integer() else value
    if isinstance(value, dict):
        said = {}
        for key, inner in value.items():
            name = key if isinstance(key, str) else json.dumps(key)
            said[name] = inner if type(inner) in _AS_THEY_ARE else _as_said(inner)
        return said
    return [*map(_as_said, value)] if isinstance(value, list | tuple) else value
