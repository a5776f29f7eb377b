"""The first step of every default pipeline: any table to a dense array of finite numbers."""

import json
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from riskbound._base.frames import batches
from riskbound._base.inputs import Floats, Rows
from riskbound._base.labels import category_key
from riskbound._base.refusal import Refusal
from riskbound.models.encodings import Plan, encode_column, plan_column, standardisation
from riskbound.models.number_plans import (
    encode_numbers,
    from_single_plans,
    joined,
    plan_numbers,
)
from riskbound.models.typed_columns import TypedColumns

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
        names = list(getattr(self, "feature_names_in_", [None] * self.n_features_in_))
        once = _each_row_once(X)
        kinds, parts, reasons = columns.kinds(), [], dict[int, str]()
        numeric = np.delete(np.arange(len(names)), list(kinds))
        for batch in batches(len(numeric), columns.n_rows):
            some = numeric[batch]
            part, unused = plan_numbers(columns.numbers(some), some, names, once, scale=self.scale)
            parts.append(part)
            reasons |= unused
        self.numbers_ = joined(parts)
        self.plans_: list[Plan] = []
        room = max(8, _MOST_CELLS // (columns.n_rows * max([*kinds.values()].count("text"), 1)))
        for position, kind in kinds.items():
            values = columns.typed(position, kind)
            plan = plan_column(values[once], names[position], one_hot=self.one_hot, room=room)
            if isinstance(plan, str):
                reasons[position] = plan
                continue
            plan["position"] = position
            if self.scale and plan["kind"] in ("date", "codes"):
                encoded = np.zeros((len(values), len(plan["outputs"])), order="F")
                encode_column(values, plan, encoded)
                plan["centre"], plan["spread"] = map(np.ndarray.tolist, standardisation(encoded))
                if plan["outputs"][-1] == "missing":  # scaled, a rare gap would be an outlier
                    plan["centre"][-1], plan["spread"][-1] = 0.0, 1.0
            self.plans_.append(plan)
        self.left_out_ = {columns.names[at]: reasons[at] for at in sorted(reasons)}
        return self

    def transform(self, X: Any) -> Floats:
        """Return the rows as numbers: one column of zeros, if every column was left out."""
        check_is_fitted(self)
        columns, ends = self._columns(X, reset=False), np.cumsum(widths := self._widths())
        starts = ends - widths
        encoded = np.zeros((columns.n_rows, max(ends[-1], 1)), order="F")
        for batch in batches(len(self.numbers_["position"]), columns.n_rows):
            plans = {field: entries[batch] for field, entries in self.numbers_.items()}
            some = plans["position"]
            encode_numbers(columns.numbers(some), plans, encoded.T, starts[some])
        for plan in self.plans_:
            position = plan["position"]
            out = encoded[:, starts[position] : ends[position]]
            encode_column(columns.typed(position, plan["kind"]), plan, out)
            if "centre" in plan:
                out -= plan["centre"]
                out /= plan["spread"]
        return np.ascontiguousarray(encoded)

    def unknown_categories(self, X: Any) -> dict[str | int, list[str]]:
        """Return, by column, the categories in ``X`` that were rare or absent in ``fit``."""
        check_is_fitted(self)
        columns, unknown = self._columns(X, reset=False), {}
        for plan in self.plans_:
            if "levels" in plan:
                values = pd.factorize(columns.typed(plan["position"], "text"))[1]
                keys = {*map(category_key, values)} - {*plan["levels"]}
                unknown[columns.names[plan["position"]]] = sorted(keys)
        return {name: keys for name, keys in unknown.items() if keys}

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Return a name for each column that ``transform`` gives."""
        check_is_fitted(self)
        names = input_features
        if names is None:
            default = [f"x{position}" for position in range(self.n_features_in_)]
            names = getattr(self, "feature_names_in_", default)
        planned = {plan["position"]: plan["outputs"] for plan in self.plans_}
        outputs = [
            f"{names[position]}: {output}" if output else names[position]
            for position, width in enumerate(self._widths().tolist())
            for output in planned.get(position, ("", "missing")[:width])
        ]
        return np.array(outputs or ["constant"], object)

    def _widths(self) -> Rows:
        """Count the outputs of each column."""
        widths = np.zeros(self.n_features_in_, np.intp)
        widths[self.numbers_["position"]] = 1 + self.numbers_["has_gaps"]
        for plan in self.plans_:
            widths[plan["position"]] = len(plan["outputs"])
        return widths

    def _columns(self, X: Any, *, reset: bool) -> TypedColumns:
        """Return a table's columns, in the order seen in ``fit``."""
        is_frame, sources = hasattr(X, "columns"), None
        if not is_frame:
            array = X if hasattr(X, "dtype") else np.array(X, object)
            X = check_array(array, dtype=None, ensure_all_finite=False, estimator=self)
        elif 0 in X.shape:
            raise Refusal(f"X has shape {X.shape}, but needs at least one row and one column.")
        if reset or not hasattr(self, "feature_names_in_"):
            validate_data(self, X, reset=reset, skip_check_array=True)
        elif is_frame:
            sources = self._by_name(np.asarray(X.columns, object).tolist())
        elif X.shape[1] != self.n_features_in_:
            raise Refusal(
                f"X has {X.shape[1]} columns, but the model was fitted on "
                f"{self.n_features_in_}. Pass a frame with the same column names."
            )
        names = getattr(self, "feature_names_in_", range(self.n_features_in_))
        return TypedColumns(X, names, sources)

    def _by_name(self, names: list[Any]) -> Rows | None:
        """Match columns in any order and letter case. Those left out need not be there."""
        if names == self.feature_names_in_.tolist():
            return None
        exact = {name: at for at, name in enumerate(names)}
        found = [exact.get(name) for name in self.feature_names_in_]
        if None in found:
            loose = {category_key(name): at for at, name in enumerate(names)}
            found = [exact.get(n, loose.get(category_key(n))) for n in self.feature_names_in_]
        pairs = zip(self.feature_names_in_, found, strict=True)
        if absent := [name for name, each in pairs if each is None and name not in self.left_out_]:
            raise Refusal(f"X lacks columns that the model needs: {absent}. Add or rename them.")
        return np.array([at or 0 for at in found])

    def __getstate__(self) -> dict[str, Any]:
        """Pack what grows with the columns into one text: skops takes long over each object."""
        state = dict(super().__getstate__())
        if "left_out_" in state:
            names = state.pop("feature_names_in_", np.empty(0)).tolist()
            parts = names, state.pop("plans_"), [*state.pop("left_out_").items()]
            state["packed_columns"] = json.dumps(parts)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        if "packed_columns" in state:
            names, state["plans_"], left_out = json.loads(state.pop("packed_columns"))
            state["left_out_"] = dict(left_out)
            state |= {"feature_names_in_": np.array(names, object)} if names else {}
        elif "plans_" in state:  # as first released: a plan for each column, with arrays in it
            plans = state["plans_"]
            state["numbers_"] = from_single_plans([p for p in plans if p["kind"] == "number"])
            state["plans_"] = [
                plan | {key: plan[key].tolist() for key in ("centre", "spread") if key in plan}
                for plan in plans
                if plan["kind"] != "number"
            ]
        super().__setstate__(state)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def _each_row_once(X: Any) -> Any:
    """Pick a frame's distinct rows: one drawn twice does not make its row number a measurement."""
    if not isinstance(X, pd.DataFrame) or not X.index.has_duplicates:
        return slice(None)
    is_first, labels = ~X.index.duplicated(), X.index.factorize(use_na_sentinel=False)[0]
    if X.take(np.flatnonzero(is_first)[labels]).equals(X):  # as in a bootstrap, and far quicker
        return is_first
    return ~X.reset_index(allow_duplicates=True).duplicated().to_numpy()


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
