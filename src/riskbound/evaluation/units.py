"""The independent units: rows, or groups of rows."""

import hashlib
from functools import cached_property
from typing import Any

import numpy as np

from riskbound._base.inputs import Codes, Column, Floats, Rows, as_column, factorise
from riskbound.certificate.assumptions import INDEPENDENT_GROUPS, INDEPENDENT_ROWS


class Units:
    """Reduces rows to one value for each independent unit."""

    def __init__(self, groups: Any, n_rows: int, seed: int) -> None:
        self.n_rows, self.seed = n_rows, seed
        self.column = None if groups is None else as_column(groups, "groups", n_rows)
        self.names: list[Any] = []
        self.codes: Codes | None = None
        if self.column is not None:
            self.names, self.codes = factorise(self.column)

    @property
    def are_groups(self) -> bool:
        return self.codes is not None

    @property
    def assumption(self) -> str:
        return INDEPENDENT_GROUPS if self.are_groups else INDEPENDENT_ROWS

    def count(self, rows: Rows) -> int:
        """Count the units that have a row among ``rows``."""
        if self.codes is not None:
            return int(np.count_nonzero(np.bincount(self.codes[rows])))
        return self.n_rows if isinstance(rows, slice) else len(rows)

    def means(self, values: Column, rows: Rows) -> Floats:
        """Return each unit's mean of ``values[rows]``, for the units that have such a row."""
        if self.codes is None:
            return values[rows]
        codes = self.codes[rows]
        sizes = np.bincount(codes)
        return np.bincount(codes, values[rows])[sizes > 0] / sizes[sizes > 0]

    def draw(self, rows: Rows, *columns: Column) -> Rows:
        """Draw one of ``rows`` from each unit, uniformly.

        The values of ``columns`` that are drawn depend on the seed, the group's name and its own
        rows alone: sorting the file or adding groups, as between two looks, changes no draw.
        """
        if self.codes is None:
            return rows
        codes = self.codes[rows]
        ordered = np.lexsort([*(column[rows] for column in columns), codes])
        sizes = np.bincount(codes, minlength=len(self.names))
        places = np.cumsum(sizes) - sizes + self._lots % np.maximum(sizes, 1)
        drawn: Codes = ordered[places[sizes > 0]]
        return drawn if isinstance(rows, slice) else rows[drawn]

    @cached_property
    def _lots(self) -> Codes:
        texts = (f"{self.seed}:{name}".encode(errors="replace") for name in self.names)
        digests = b"".join(hashlib.blake2b(text, digest_size=8).digest() for text in texts)
        return np.asarray(np.frombuffer(digests, "<u8") >> 1, dtype=np.intp)


def restrict(rows: Rows, condition: Column) -> Codes:
    """Return those of ``rows`` (an index array, or the slice of all) that meet ``condition``."""
    return np.flatnonzero(condition) if isinstance(rows, slice) else rows[condition[rows]]
