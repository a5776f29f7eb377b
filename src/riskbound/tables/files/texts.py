"""A column of text in one buffer, so that no cell needs a Python object until it is looked at."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, overload

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

TEXT = np.dtypes.StringDType()
Mask = NDArray[np.bool_]
_SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))
_INVISIBLE = "\0\u200b\ufeff"


class Texts:
    """Cells of UTF-8, in Arrow's layout. They are indexed and compared like a NumPy array of text.

    Cell ``i`` is ``data[offsets[i]:offsets[i + 1]]``. A slice shares both.

    >>> texts = Texts.of(["a", "", "né"])
    >>> texts[2], texts[::2].tolist(), (texts == "").tolist()
    ('né', ['a', 'né'], [False, True, False])
    """

    dtype = TEXT

    def __init__(self, data: bytes | bytearray, offsets: NDArray[np.int64]) -> None:
        self.data, self.offsets = data, offsets

    @classmethod
    def of(cls, cells: Sequence[str | None] | NDArray[np.object_]) -> "Texts":
        """Gather Python's strings. None is an empty cell."""
        try:
            return cls.from_arrow(pa.array(cells, pa.large_string()))
        except UnicodeError:  # JSON can hold half of a surrogate pair, which no encoding can write
            return cls.of([(c or "").encode(errors="backslashreplace").decode() for c in cells])

    @classmethod
    def from_arrow(cls, array: Any) -> "Texts":
        """Take anything that Arrow can write as text. A null is an empty cell."""
        if array.type != pa.large_string():
            array = array.cast(pa.large_string())
        if isinstance(array, pa.ChunkedArray):
            array = array.combine_chunks()
        if not len(array):
            return cls(b"", np.zeros(1, np.int64))
        _, offsets, data = (array := array.fill_null("") if array.null_count else array).buffers()
        offsets = np.frombuffer(offsets, np.int64, len(array) + 1, 8 * array.offset)
        data = bytes(memoryview(data or b"")[offsets[0] : offsets[-1]])
        return cls(data, offsets - offsets[0] if offsets[0] else offsets)

    @classmethod
    def joined(cls, parts: Sequence["Texts"]) -> "Texts":
        """Put columns end to end."""
        if len(parts) == 1:
            return parts[0]
        offsets, at, size = np.zeros(1 + sum(map(len, parts)), np.int64), 1, 0
        for part in parts:
            own = part.offsets
            np.add(own[1:], size - own[0], out=offsets[at : (at := at + len(own) - 1)])
            size = offsets[at - 1]
        return cls(b"".join([part.view for part in parts]), offsets)

    @property
    def arrow(self) -> Any:
        """The same memory as an Arrow array.

        A slice's offsets do not start at 0, which ``ascii_lower`` and its kin get wrong.
        """
        buffers = [None, pa.py_buffer(self.offsets), pa.py_buffer(self.data)]
        return pa.Array.from_buffers(pa.large_string(), len(self), buffers)

    @property
    def view(self) -> memoryview:
        """All the cells' bytes."""
        return memoryview(self.data)[self.offsets[0] : self.offsets[-1]]

    @property
    def lengths(self) -> NDArray[np.int64]:
        """Each cell's size in bytes."""
        return self.offsets[1:] - self.offsets[:-1]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @overload
    def __getitem__(self, rows: int | np.integer[Any]) -> str: ...
    @overload
    def __getitem__(self, rows: slice | NDArray[Any]) -> "Texts": ...
    def __getitem__(self, rows: Any) -> "str | Texts":
        if isinstance(rows, slice):
            start, stop, step = rows.indices(len(self.offsets) - 1)
            if step == 1:
                return Texts(self.data, self.offsets[start : max(start, stop) + 1])
            rows = np.arange(start, stop, step)
        elif isinstance(rows, int | np.integer):
            at = range(len(self))[rows]
            return self.data[self.offsets[at] : self.offsets[at + 1]].decode()
        if (rows := np.asarray(rows)).dtype == bool:
            return self if rows.all() else Texts.from_arrow(self.arrow.filter(rows))
        if len(rows) == len(self) and np.array_equal(rows, np.arange(len(rows))):
            return self
        rows = np.where(rows < 0, rows + len(self), rows).astype(np.int64, copy=False)
        return Texts.from_arrow(self.arrow.take(rows))

    def __iter__(self) -> Iterator[str]:
        start, size = 0, 4  # many loops stop at their first cells
        while start < len(self):
            ends = self.offsets[start : start + size + 1].tolist()
            yield from (self.data[a:b].decode() for a, b in pairwise(ends))
            start, size = start + size, min(4 * size, 4096)

    def __eq__(self, other: object) -> Mask:  # type: ignore[override]
        if isinstance(other, str) and not other:
            return np.asarray(self.lengths == 0)
        given = other.arrow if isinstance(other, Texts) else other
        return as_numpy(pc.equal(self.arrow, given))

    def __ne__(self, other: object) -> Mask:  # type: ignore[override]
        return ~(self == other)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return self.astype(dtype or TEXT)

    def astype(self, dtype: Any) -> NDArray[Any]:
        """Return a NumPy array."""
        return as_numpy(self.arrow).astype(dtype, copy=False)

    def tolist(self) -> list[str]:
        """Return Python's strings."""
        return [*self] if len(self) <= 20 else self.astype(object).tolist()

    def transposed(self, n_parts: int) -> "Texts":
        """Turn so many rows, end to end, into columns end to end, or the reverse."""
        size = len(self) // n_parts
        order = np.add.outer(np.arange(size, dtype="i4"), size * np.arange(n_parts, dtype="i4"))
        return Texts.from_arrow(pc.take(self.arrow, order.ravel(), boundscheck=False))

    def holds(self, text: str) -> bool:
        """Tell whether any cell has a character."""
        return self.data.find(text.encode(), self.offsets[0], self.offsets[-1]) >= 0

    def matches(self, pattern: str) -> Mask:
        """Mark the cells in which a regular expression, in RE2's syntax, is found."""
        return as_numpy(pc.match_substring_regex(self.arrow, pattern))

    def isin(self, others: "Texts") -> Mask:
        """Mark the cells that are among ``others``."""
        return as_numpy(pc.is_in(self.arrow, others.arrow))

    def from_end(self, place: int) -> NDArray[np.uint8]:
        """Return each cell's last byte, or an earlier one; 0 where the cell is too short."""
        if not self.data:
            return np.zeros(len(self), np.uint8)
        found = np.frombuffer(self.data, np.uint8).take(self.offsets[1:] - place, mode="clip")
        return np.asarray(found * (self.lengths >= place))

    def translated(self, table: bytes) -> "Texts":
        """Swap some ASCII characters for others, by a table from ``bytes.maketrans``."""
        return Texts(bytes(self.view).translate(table), self.offsets - self.offsets[0])

    def replaced(self, rows: Mask, cells: "Texts") -> "Texts":
        """Return a copy that has ``cells`` in the marked rows."""
        return Texts.from_arrow(pc.replace_with_mask(self.arrow, rows, cells.arrow))

    @cached_property
    def factors(self) -> tuple[NDArray[np.intp], "Texts"]:
        """Each row's place among the distinct cells, and those in order of appearance."""
        if len(self) and ((lengths := self.lengths) == 1).all():  # as classes often are
            encoded = pa.array(np.frombuffer(self.view, np.uint8)).dictionary_encode()
            data = as_numpy(encoded.dictionary).tobytes()
            distinct = Texts(data, np.cumsum([0, *lengths[: len(data)]]))
        else:
            encoded = self.arrow.dictionary_encode()
            is_same = len(encoded.dictionary) == len(self)
            distinct = self[:] if is_same else Texts.from_arrow(encoded.dictionary)
        return as_numpy(encoded.indices).astype(np.intp), distinct

    def are_distinct(self) -> bool:
        """Tell whether no cell comes twice. Ids are often in order, which is quick to see."""
        steps, array = np.diff(self.lengths), self.arrow
        if ((steps > 0) | ((steps == 0) & as_numpy(pc.less(array[:-1], array[1:])))).all():
            return True
        return len(array.unique()) == len(self)

    def fingerprints(self) -> NDArray[np.uint32]:
        """Mix each cell's length and its first, middle and last 8 bytes.

        Equal cells agree, whatever cells they are among.
        """
        data = self.data if len(self.data) >= 8 else self.data.ljust(8)
        words = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))

        def mix(mixed: Any, word: Any) -> Any:
            word += mixed
            word ^= word >> 32
            word *= np.uint64(0x9E3779B97F4A7C15)
            return word

        lengths, starts = self.lengths, self.offsets[:-1]
        n_inside = int(np.searchsorted(starts, len(words)))  # a short last cell starts past them
        first = np.empty(len(self), np.uint64)
        first[:n_inside] = words[starts[:n_inside]]
        first[n_inside:] = words[-1] >> (8 * (starts[n_inside:] - len(words) + 1)).astype("u8")
        first <<= (64 - 8 * np.minimum(lengths, 8)).view(np.uint64)
        mixed: NDArray[np.uint64] = mix(lengths.view(np.uint64), first)
        if (long := np.flatnonzero(lengths > 8)).size:
            starts, spare = starts[long], lengths[long] - 8
            mixed[long] = mix(mix(mixed[long], words[starts + spare // 2]), words[starts + spare])
        return (mixed >> 32).astype(np.uint32)

    def trimmed(self, trim: bool = True) -> "Texts":
        """Drop stray spaces and invisible characters and write each accent one way, if ``trim``."""
        signed = np.frombuffer(self.view, np.int8)  # in which all but ASCII is negative
        if not trim or (least := signed.min(initial=127)) > ord(" "):
            return self
        texts = self
        if least <= 0 and not _is_visible(str(self.view, "utf-8")):
            is_odd = self.matches(r"[^\x01-\x7f]")
            texts = self.replaced(is_odd, Texts.of([*map(_visible, self[is_odd])]))
        filled = np.flatnonzero(texts.lengths)
        signed = np.frombuffer(texts.data, np.int8)
        edges = np.minimum(signed[texts.offsets[filled]], signed[texts.offsets[filled + 1] - 1])
        if edges.min(initial=127) > ord(" "):
            return texts
        return Texts.from_arrow(pc.utf8_trim(texts.arrow, _SPACES))


def as_numpy(array: Any) -> NDArray[Any]:
    """Return an Arrow array's values."""
    return np.asarray(array.to_numpy(zero_copy_only=False))


def trimmed(cells: Iterable[str | None], trim: bool = True) -> Texts:
    """Gather Python's strings, and trim them as :meth:`Texts.trimmed` does."""
    return Texts.of([*cells]).trimmed(trim)


def _is_visible(text: str) -> bool:
    return not any(each in text for each in _INVISIBLE) and unicodedata.is_normalized("NFC", text)


def _visible(cell: str) -> str:
    for each in _INVISIBLE:
        cell = cell.replace(each, "")
    return unicodedata.normalize("NFC", cell)


def float_texts(values: NDArray[np.float64]) -> Texts:
    """Write floats as ``repr`` does, but 3 for 3.0 and nothing for NaN.

    >>> float_texts(np.array([3, 0.1, np.nan, 1e-5, 1e10])).tolist()
    ['3', '0.1', '', '1e-05', '10000000000']
    """
    texts = Texts.from_arrow(pa.array(values, mask=np.isnan(values)))
    size = np.abs(values)
    if (is_far := (size >= 1e10) | ((size < 1e-4) & (size > 0))).any():  # Arrow's differ there
        far = [repr(value).removesuffix(".0") for value in values[is_far].tolist()]
        return texts.replaced(is_far, Texts.of(far))
    return texts


def as_texts(cells: Texts | NDArray[Any]) -> Texts:
    """Return any column as text."""
    if isinstance(cells, Texts):
        return cells
    if cells.dtype.kind == "f":
        return float_texts(np.asarray(cells, float))
    if cells.dtype.kind in "iu":
        return Texts.from_arrow(pa.array(cells))
    return Texts.of([*map(str, cells.tolist())])
