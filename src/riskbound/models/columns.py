"""The first step of every default pipeline: any table to a dense array of finite numbers."""

from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from riskbound._base.inputs import Floats
from riskbound._base.labels import category_key
from riskbound._base.refusal import Refusal
from riskbound.models.encodings import encode_column, plan_column

_MOST_CELLS = 100_000_000  # for the columns made from text, so that a long table stays in memory


class TableEncoder(TransformerMixin, BaseEstimator):
    """Encode numbers, categories, dates and free text, and leave out what would mislead.

    Everything is learned from the rows given to ``fit``. A missing number becomes the median,
    with a column that marks it. A missing category is a category; rare and unseen ones are
    pooled. A date becomes its time, month, weekday and hour; free text, its commonest words.
    Row numbers and ids are left out, since they give the label away in a file sorted by it.

    Parameters
    ----------
    scale : bool, default=True
        Give numbers and dates mean 0 and variance 1.
    one_hot : bool, default=True
        Give each of a column's 64 commonest categories a column of its own (fewer, in a very
        long table). Otherwise give their rank by frequency, which is compact and suits trees.

    Attributes
    ----------
    left_out_ : dict
        The reason for each unused column, by name (by position, if the table has no names).

    Examples
    --------
    >>> rows = pd.DataFrame({"id": [7, 8, 9], "dose": [1, None, 3], "sex": ["F", "m", " f"]})
    >>> encoder = TableEncoder(scale=False).fit(rows)
    >>> encoder.left_out_
    {'id': 'an id'}
    >>> encoder.get_feature_names_out().tolist()
    ['dose', 'dose: missing', 'sex: f', 'sex: m']
    >>> encoder.transform(rows)[1]
    array([2., 1., 0., 1.])
    """

    def __init__(self, scale: bool = True, one_hot: bool = True) -> None:
        self.scale = scale
        self.one_hot = one_hot

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn which columns to use, and how. ``y`` is ignored."""
        columns = self._columns(X, reset=True)
        names = getattr(self, "feature_names_in_", [None] * len(columns))
        # A row that was drawn twice does not make its row number a measurement.
        is_resampled = isinstance(X, pd.DataFrame) and X.index.has_duplicates
        once = ~X.reset_index(allow_duplicates=True).duplicated() if is_resampled else slice(None)
        self.left_out_: dict[str | int, str] = {}
        self.plans_ = []
        kinds = [_kind_of(column) for column in columns]
        room = max(8, _MOST_CELLS // (len(columns[0]) * max(kinds.count("text"), 1)))
        for position, (name, column) in enumerate(zip(names, columns, strict=True)):
            values = _typed(column, kinds[position], name or position)
            plan = plan_column(values[once], name, one_hot=self.one_hot, room=room)
            if isinstance(plan, str):
                self.left_out_[position if name is None else name] = plan
                continue
            plan["position"] = position
            if self.scale and plan["kind"] in ("number", "date", "codes"):
                encoded = np.zeros((len(values), len(plan["outputs"])), order="F")
                encode_column(values, plan, encoded)
                centre = plan["centre"] = encoded.sum(axis=0) / len(values)
                spread = np.sqrt(np.square(encoded - centre).sum(axis=0) / len(values))
                plan["spread"] = np.where(spread > 1e-12 * np.abs(centre), spread, 1)
                if plan["outputs"][-1] == "missing":  # scaled, a rare gap would be an outlier
                    plan["centre"][-1], plan["spread"][-1] = 0, 1
            self.plans_.append(plan)
        return self

    def transform(self, X: Any) -> Floats:
        """Return the rows as numbers: one column of zeros, if every column was left out."""
        check_is_fitted(self)
        columns = self._columns(X, reset=False)
        names = getattr(self, "feature_names_in_", range(len(columns)))
        width = sum(len(plan["outputs"]) for plan in self.plans_)
        encoded = np.zeros((len(columns[0]), max(width, 1)), order="F")
        start = 0
        for plan in self.plans_:
            out = encoded[:, start : start + len(plan["outputs"])]
            position = plan["position"]
            encode_column(_typed(columns[position], plan["kind"], names[position]), plan, out)
            if "centre" in plan:
                out -= plan["centre"]
                out /= plan["spread"]
            start += out.shape[1]
        return np.ascontiguousarray(encoded)

    def unknown_categories(self, X: Any) -> dict[str | int, list[str]]:
        """Return, by column, the categories in ``X`` that were rare or absent in ``fit``."""
        check_is_fitted(self)
        columns = self._columns(X, reset=False)
        names = getattr(self, "feature_names_in_", range(len(columns)))
        unknown = {}
        for plan in self.plans_:
            if "levels" in plan:
                name = names[plan["position"]]
                values = pd.Series(_typed(columns[plan["position"]], "text", name)).dropna()
                unknown[name] = sorted({*map(category_key, values.unique())} - {*plan["levels"]})
        return {name: keys for name, keys in unknown.items() if keys}

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Return a name for each column that ``transform`` gives."""
        check_is_fitted(self)
        names = input_features
        if names is None:
            default = [f"x{position}" for position in range(self.n_features_in_)]
            names = getattr(self, "feature_names_in_", default)
        outputs = [
            f"{names[plan['position']]}: {output}" if output else names[plan["position"]]
            for plan in self.plans_
            for output in plan["outputs"]
        ]
        return np.array(outputs or ["constant"], object)

    def _columns(self, X: Any, *, reset: bool) -> list[Any]:
        """Split a table into one-dimensional columns, in the order seen in ``fit``."""
        if not hasattr(X, "columns"):
            array = X if hasattr(X, "dtype") else np.array(X, object)
            array = check_array(array, dtype=None, ensure_all_finite=False, estimator=self)
            if reset or not hasattr(self, "feature_names_in_"):
                validate_data(self, array, reset=reset, skip_check_array=True)
            elif array.shape[1] != self.n_features_in_:
                raise Refusal(
                    f"X has {array.shape[1]} columns, but the model was fitted on "
                    f"{self.n_features_in_}. Pass a frame with the same column names."
                )
            return list(array.T)
        if 0 in X.shape:
            raise Refusal(f"X has shape {X.shape}, but needs at least one row and one column.")
        if isinstance(X, pd.DataFrame) and len(X) < 10_000 and set(X.dtypes) == {np.dtype(float)}:
            columns = list(X.to_numpy().T)  # on a short table, making each Series takes longest
        elif isinstance(X, pd.DataFrame):
            columns = [column for _, column in X.items()]
        else:
            columns = [X[name].to_numpy() for name in X.columns]
        if reset or not hasattr(self, "feature_names_in_"):
            validate_data(self, X, reset=reset, skip_check_array=True)
            return columns
        return self._by_name(list(X.columns), columns)

    def _by_name(self, names: list[Any], columns: list[Any]) -> list[Any]:
        """Match columns in any order and letter case. Those left out need not be there."""
        if names == self.feature_names_in_.tolist():
            return columns
        exact = dict(zip(names, columns, strict=True))
        loose = dict(zip(map(category_key, names), columns, strict=True))
        found = [exact.get(name, loose.get(category_key(name))) for name in self.feature_names_in_]
        pairs = zip(self.feature_names_in_, found, strict=True)
        if absent := [name for name, each in pairs if each is None and name not in self.left_out_]:
            raise Refusal(f"X lacks columns that the model needs: {absent}. Add or rename them.")
        return [columns[0] if column is None else column for column in found]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def encoders_in(model: Any) -> list[TableEncoder]:
    """Return the fitted encoders inside a model: a pipeline, or a wrapper or vote of them."""
    if isinstance(model, TableEncoder):
        return [model] if hasattr(model, "plans_") else []
    if isinstance(model, BaseEstimator):
        model = list(vars(model).values())
    if isinstance(model, list | tuple):
        return [encoder for part in model for encoder in encoders_in(part)]
    return []


def left_out_by(model: Any) -> dict[Any, str]:
    """Return the columns that every encoder in a model leaves out, each with its reason."""
    each = [encoder.left_out_ for encoder in encoders_in(model)] or [{}]
    return {name: why for name, why in each[0].items() if all(name in other for other in each)}


def _kind_of(column: Any) -> str:
    if column.dtype.kind in "biuf":
        return "number"
    if column.dtype.kind == "M":
        return "date"
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "text"
    held = pd.api.types.infer_dtype(column, skipna=True)
    if held in ("date", "datetime", "datetime64"):
        return "date"
    if held in ("decimal", "boolean", "timedelta64", "timedelta"):
        return "number"
    present = (value for value in column if not pd.api.types.is_scalar(value) or not pd.isna(value))
    return "number" if all(isinstance(value, Real) for value in present) else "text"


def _typed(column: Any, kind: str, name: object) -> NDArray[Any]:
    """Return a column as floats, dates or objects, whichever its kind needs."""
    if kind not in ("number", "date"):
        objects = np.asarray(column, object)
        if pd.api.types.infer_dtype(objects, skipna=True) in ("mixed", "mixed-integer"):
            return np.asarray(pd.Series(objects, dtype=object).map(str, na_action="ignore"), object)
        return objects
    try:
        if kind == "date":
            dates = pd.DatetimeIndex(pd.to_datetime(column, format="ISO8601", utc=True))
            return np.asarray(dates.tz_localize(None), "M8[us]")
        if column.dtype.kind == "m":
            column = column / np.timedelta64(1, "s")
        if not (isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf"):
            column = pd.Series(column).to_numpy(object, na_value=np.nan)
        numbers = np.asarray(column, np.float64)
    except (TypeError, ValueError) as error:
        raise Refusal(
            f"Column {name!r} must hold a {kind} in every row, or a missing value: {error}"
        ) from error
    if np.isinf(numbers).any():
        raise Refusal(
            f"Column {name!r} holds infinity, which no model can use. Replace it with NaN or a "
            "finite number."
        )
    return numbers
