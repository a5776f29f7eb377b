"""Columns that a job has not asked for, and that are read only if something does ask.

What a job says that it needs changes the cost of reading, and never the result.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

from numpy.typing import NDArray

from riskbound._base.labels import fold
from riskbound.tables.files.texts import Texts

Stored: TypeAlias = Texts | NDArray[Any]  # the latter where the source stores numbers as such


class Needs:
    """The columns that a job uses. It expects to look at no other."""

    looks_at_others = False

    def __init__(self, names: Iterable[object]) -> None:
        self._names = names

    @cached_property
    def _folded(self) -> set[str]:
        return {fold(str(name)) for name in self._names if name is not None}

    def uses(self, heading: str) -> bool:
        """Tell whether to hold a column, from its name alone."""
        return not heading.strip() or fold(heading) in self._folded

    def can_drop(self, first: Texts) -> bool:
        """Tell from an unused column's first cells whether their digests are likely to do."""
        return True

    def digests(self, cells: Texts) -> NDArray[Any]:
        """Return what to keep of each cell of a dropped column, if the job looks at others."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Unread:
    """A column that is not held. ``read`` makes its cells, which takes time."""

    read: Callable[[], Stored]
    digests: NDArray[Any] | None = None
    is_numeric: bool = False  # whether the source is known to store it so

    def __getitem__(self, rows: Any) -> "Unread":
        digests = None if self.digests is None else self.digests[rows]
        return Unread(lambda: self.read()[rows], digests, self.is_numeric)


def cells_of(column: Stored | Unread) -> Any:
    """Return a column's cells, reading them if need be."""
    return column.read() if isinstance(column, Unread) else column


class Columns(Mapping[str, Stored]):
    """Some ``rows`` of some columns. One that nobody asks for is never read or copied."""

    def __init__(
        self,
        whole: Mapping[str, Stored | Unread],
        rows: NDArray[Any] | None = None,
        names: Collection[str] | None = None,
    ) -> None:
        self._whole, self._rows, self._kept = whole, rows, dict[str, Stored]()
        self._names = whole if names is None else dict.fromkeys(names)

    def __getitem__(self, name: str) -> Stored:
        if name not in self._kept:
            cells = cells_of(self._whole[name])
            self._kept[name] = cells if self._rows is None else cells[self._rows]
        return self._kept[name]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def as_held(columns: Mapping[str, Stored | Unread], name: str) -> Stored | Unread:
    """Return a column without reading it, so that a look at it does not keep it in memory."""
    if not isinstance(columns, Columns) or name in columns._kept:
        return columns[name]
    if not isinstance(whole := as_held(columns._whole, name), Unread):
        return columns[name]
    return whole if columns._rows is None else whole[columns._rows]
