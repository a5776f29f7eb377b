"""Any input to a search, as the numbers that the checks look at."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from riskbound._base.inputs import Floats, Rows, Vector
from riskbound._base.words import quoted
from riskbound.models.identifiers import is_counter
from riskbound.tables.files.frames import as_frame

_COLUMNS_SEEN = (300, 1_000, 300_000, 1_000_000), (300, 100, 100, 30)  # rows, and columns at those
_ROWS_COMPARED = 100
_PROJECTED, _PER_CATEGORY = 64, 3  # coordinates for a sparse row, and for a category


@dataclass(frozen=True, eq=False)
class Examined:
    """Some columns of the rows, each as floats.

    Attributes
    ----------
    names : list
        The columns' names, or else their positions.
    values : array of shape (n_rows, n_columns)
        Numbers, dates as seconds, and a code for each text. NaN is missing.
    texts : dict of position to array
        What the codes of each column of text stand for.
    dates : set of positions
    is_feature : array of bool
        False for a column that the model is not given.
    y : array
        Quantities, or classes numbered from 0.
    words : sparse matrix, optional
        The rows, if they are texts or sparse. ``values`` is then a projection of them.
    """

    names: list[Any]
    values: Floats
    texts: dict[int, Vector]
    dates: set[int]
    is_feature: Vector
    y: Vector
    is_classification: bool
    words: Any = None

    @classmethod
    def of(cls, X: Any, y: Vector, is_classification: bool, others: Any = None) -> Self:
        """Take a table's columns, and any ``others`` that are not features."""
        y = pd.factorize(y)[0] if is_classification else np.asarray(y, float)
        if sparse.issparse(X):
            values = _project(X.tocsr())
            every = np.ones(values.shape[1], bool)
            return cls([], values, {}, set(), every, y, is_classification, X.tocsr())
        columns = _some_columns(X, y, is_classification)
        n_features = len(columns)
        columns += [] if others is None else _some_columns(others, y, is_classification)
        values, texts, dates = np.empty((len(y), len(columns)), order="F"), {}, set()
        for at, (_, column) in enumerate(columns):
            if column.dtype.kind in "biuf":
                values[:, at] = column
            elif column.dtype.kind in "mM":
                values[:, at] = (column - np.zeros((), column.dtype)) / np.timedelta64(1, "s")
                dates |= {at} if column.dtype.kind == "M" else set()
            else:
                codes, texts[at] = _factorise(column)
                values[:, at] = np.where(codes < 0, np.nan, codes)
        values[np.isinf(values)] = np.nan
        is_feature = np.arange(len(columns)) < n_features
        return cls(
            [name for name, _ in columns], values, texts, dates, is_feature, y, is_classification
        )

    @property
    def n_rows(self) -> int:
        return len(self.y)

    def take(self, rows: Rows) -> Self:
        """Return some of the rows."""
        words = None if self.words is None else self.words[rows]
        values, texts = np.asfortranarray(self.values[rows]), {}
        for at, distinct in self.texts.items():
            codes, kept = pd.factorize(values[:, at])
            values[:, at], texts[at] = (
                np.where(codes < 0, np.nan, codes),
                distinct[kept.astype(int)],
            )
        y = pd.factorize(self.y[rows])[0] if self.is_classification else self.y[rows]
        return replace(self, values=values, texts=texts, y=y, words=words)

    def column(self, at: int) -> Vector:
        """Return one column's numbers or texts."""
        return (
            np.array([*self.texts[at], None], object)[self.codes[at]]
            if at in self.texts
            else self.values[:, at]
        )

    @cached_property
    def codes(self) -> list[Rows]:
        """For each column, each row's rank among the distinct values. Missing comes last."""
        return [
            np.nan_to_num(column, nan=len(self.texts[at])).astype(np.intp)
            if at in self.texts
            else np.unique(column, return_inverse=True)[1]
            for at, column in enumerate(self.values.T)
        ]

    @cached_property
    def describing(self) -> list[int]:
        """The features that describe a row, which a constant, a row number or a name does not."""

        def describes(at: int) -> bool:
            n_levels, column = self.codes[at].max() + 1, self.values[:, at]
            if n_levels < self.n_rows:
                return bool(n_levels > 1)
            return at not in self.texts and not _counts(column)

        return [at for at in np.flatnonzero(self.is_feature).tolist() if describes(at)]

    @cached_property
    def naming(self) -> list[int]:
        """The columns that give each row a number or a name of its own."""
        return [
            at
            for at, column in enumerate(self.values.T)
            if self.codes[at].max() + 1 == self.n_rows
            and at not in self.dates
            and not np.isnan(column).any()
            and (at in self.texts or _counts(column) or _counts(np.round(10 * column, 6)))
        ]

    @cached_property
    def places(self) -> tuple[Floats, Rows]:
        """Coordinates in which like rows are near, and the column that each is from."""
        generator, sources = np.random.default_rng(0), list[int]()
        sizes = [_PER_CATEGORY if at in self.texts else 1 for at in self.describing]
        places = np.empty((self.n_rows, sum(sizes)), np.float32, order="F")
        for at, size in zip(self.describing, sizes, strict=True):
            if at in self.texts:
                corners = generator.normal(size=(self.codes[at].max() + 1, size))
                corners /= np.linalg.norm(corners, axis=1, keepdims=True)
                places[:, len(sources) : len(sources) + size] = corners[self.codes[at]]
            else:
                places[:, len(sources)] = _standardised(self.values[:, at])
            sources += [at] * size
        return np.ascontiguousarray(places), np.array(sources, np.intp)


def column_called(name: Any) -> str:
    """Quote a column's name, or give its position."""
    return quoted(name) if isinstance(name, str) else str(name)


def only_names_rows(column: pd.Series) -> bool:
    """Say whether a column is a row number, or a text that differs in every row."""
    kind = column.dtype.kind
    return (
        kind not in "mM" and column.is_unique and (kind not in "biuf" or _counts(_as_array(column)))
    )


def _counts(values: Floats) -> bool:
    return not (values % 1).any() and is_counter(values)


def _some_columns(X: Any, y: Vector, is_classification: bool) -> list[tuple[Any, Vector]]:
    """Return a table's named columns. Of a wide one: any text, a spread, and likely leaks."""
    if (frame := as_frame(X)) is None:
        try:
            array = np.asarray(X, object if isinstance(X, list) and isinstance(X[0], str) else None)
        except ValueError:  # rows of different lengths
            array = np.array([*map(repr, X)], object)
        array = array.reshape(len(array), -1)
        frame = pd.DataFrame(array, copy=False).infer_objects()
    n_rows, width = frame.shape
    most = int(np.interp(n_rows, *_COLUMNS_SEEN))
    if width > most:
        odd = [at for at, kind in enumerate(frame.dtypes) if kind.kind not in "biuf"][:most]
        spread = np.linspace(0, width - 1, most - 6).astype(int)
        outer = [1, 2, 3, width - 4, width - 3, width - 2]
        frame = frame.iloc[
            :, np.unique([*odd, *spread, *outer, *_most_like(frame, y, is_classification)])
        ]
    return [(name, _as_array(column)) for name, column in frame.items()]


def _most_like(frame: pd.DataFrame, y: Vector, is_classification: bool) -> Rows:
    """Return the two numeric columns that best follow the target between random rows."""
    rows = np.random.default_rng(0).permutation(len(y))[:_ROWS_COMPARED]
    numeric = np.flatnonzero([kind.kind in "biuf" for kind in frame.dtypes])
    with np.errstate(invalid="ignore"):
        steps = np.diff(frame.iloc[rows, numeric].to_numpy(float, na_value=np.nan), axis=0)
    own = np.diff(y[rows])[:, None]
    agree = (steps == 0) == (own == 0) if is_classification else np.sign(steps) * np.sign(own)
    return numeric[np.argsort(-np.abs(np.nansum(agree, axis=0)), kind="stable")[:2]]


def _as_array(column: pd.Series) -> Vector:
    if isinstance(column.dtype, np.dtype):
        return np.asarray(column)
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        return np.asarray(column.dt.tz_convert(None))
    is_number = column.dtype.kind in "biuf"
    return np.asarray(column.to_numpy(float if is_number else object, na_value=np.nan))


def _factorise(column: Vector) -> tuple[Rows, Vector]:
    try:
        codes, distinct = pd.factorize(column)
    except TypeError:  # lists or dicts in the cells
        codes, distinct = pd.factorize(np.array([*map(repr, column)], object))
    return codes, distinct


def _standardised(column: Floats) -> Floats:
    """Give mean 0 and variance 1, and put the missing at one end, so that they are told apart."""
    present = column[~np.isnan(column)]
    scaled = column / (np.abs(present).max() or 1)
    present = scaled[~np.isnan(column)]
    return np.asarray(np.nan_to_num((scaled - present.mean()) / (present.std() or 1), nan=-2.0))


def _project(matrix: Any) -> Floats:
    """Add each column, with a random weight, to one of a few coordinates."""
    generator, width = np.random.default_rng(0), matrix.shape[1]
    cells = (np.arange(width), generator.permutation(width) % _PROJECTED)
    mixer = sparse.csr_array((generator.normal(size=width), cells), (width, min(width, _PROJECTED)))
    return np.asfortranarray((matrix @ mixer).toarray())
