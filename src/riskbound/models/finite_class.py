"""A class of rules that the user lists."""

import copy
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import ClassifierTags, RegressorTags, _safe_indexing, column_or_1d
from sklearn.utils.validation import check_is_fitted, validate_data

from riskbound._base.refusal import Refusal
from riskbound.certificate.assumptions import FIXED_RULES


def rule_predictions(rules: Sequence[Any], X: Any) -> NDArray[Any]:
    """Return every rule's predictions on ``X``, as an array of shape (n_rules, n_rows).

    A rule is a fitted model with ``predict``, or a function from ``X`` to one prediction per row.
    """
    return np.array(list(each_rule_predictions(rules, X)))


def each_rule_predictions(rules: Sequence[Any], X: Any) -> Iterator[NDArray[Any]]:
    """Yield the rows of :func:`rule_predictions` one at a time."""
    if not isinstance(rules, Sequence | np.ndarray) or not len(rules):
        raise Refusal(
            f"rules must be a non-empty list of functions or fitted models, not {rules!r}."
        )
    n_rows = X.shape[0] if hasattr(X, "shape") else len(X)
    for index, rule in enumerate(rules):
        predict = getattr(rule, "predict", rule)
        if not callable(predict):
            raise Refusal(f"Rule {index} is {rule!r}: give a function of X, or a fitted model.")
        predictions = np.asarray(predict(_guarded(X, rule)))
        if predictions.shape not in ((n_rows,), (n_rows, 1)):
            raise Refusal(
                f"Rule {index} gave shape {predictions.shape} for {n_rows} rows. A rule takes the "
                "whole table and returns one prediction per row."
            )
        yield predictions.ravel()


def _guarded(X: Any, rule: Any) -> Any:
    """Keep one rule from overwriting the rows that the next one sees.

    There may be thousands of plain functions, so they get an array read-only instead of a copy.
    """
    if hasattr(rule, "predict") or type(X) is not np.ndarray:
        return copy.deepcopy(X)
    view = X.view()
    view.flags.writeable = False
    return view


class FiniteClass(BaseEstimator):
    """Choose, from your own rules or pretrained models, the one with the least training loss.

    Parameters
    ----------
    rules : list
        Functions from ``X`` to one prediction per row, or fitted models. They are never refitted,
        and see ``X`` as you pass it. For a guarantee they must be independent of the rows given
        to ``fit``.
    regression : bool, default False
        Whether the rules predict numbers. The loss is then the squared error, not the 0/1 error.

    Attributes
    ----------
    losses_ : ndarray of shape (n_rules,)
        Each rule's mean training loss.
    index_ : int
        The position of the chosen rule; the first, among equals.

    Examples
    --------
    >>> rules = [lambda X: X[:, 0] > 1, lambda X: X[:, 0] > 2]
    >>> FiniteClass(rules).fit(np.array([[1], [2], [3]]), [0, 0, 1]).index_
    1
    """

    certificate_assumptions: ClassVar[tuple[str, ...]] = (FIXED_RULES,)

    def __init__(self, rules: Sequence[Any], *, regression: bool = False) -> None:
        self.rules = rules
        self.regression = regression

    def fit(self, X: Any, y: Any, loss: Callable[[Any, Any], Any] | None = None) -> Self:
        """Choose a rule. ``loss(y_true, y_pred)``, if given, returns one loss per row."""
        X, y = validate_data(self, X, y, skip_check_array=True)
        y = column_or_1d(y, warn=True)
        loss = loss or (_squared_error if self.regression else operator.ne)
        losses, labels, predicted = [], set(y.tolist()), set[Any]()
        for predictions in each_rule_predictions(self.rules, X):
            if len(predictions) != len(y):
                raise Refusal(f"X has {len(predictions)} rows but y has {len(y)}.")
            losses.append(np.mean(loss(y, predictions)))
            if not self.regression and predicted.isdisjoint(labels):
                predicted = set(predictions.tolist())
        if np.isnan(losses).any():
            raise Refusal(f"Rule {np.isnan(losses).argmax()} has a missing (NaN) loss. Fix it.")
        if not self.regression:
            self.classes_ = np.unique(y)
            if predicted.isdisjoint(labels):
                raise Refusal(
                    f"The rules predict values such as {min(predicted, key=str)!r}, but the "
                    f"classes are {self.classes_.tolist()[:5]}. Make the rules return those labels."
                )
        self.losses_, self.index_ = np.array(losses), int(np.argmin(losses))
        self._check_row_by_row(X, len(y))
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict with the chosen rule."""
        check_is_fitted(self, "index_")
        validate_data(self, X, skip_check_array=True, reset=False)
        return next(each_rule_predictions([self.rules[self.index_]], X))

    def score(self, X: Any, y: Any) -> float:
        """Return the accuracy, or for regression the coefficient of determination."""
        return float((r2_score if self.regression else accuracy_score)(y, self.predict(X)))

    def _check_row_by_row(self, X: Any, n_rows: int) -> None:
        """Catch the commonest rule that learns from the table, such as ``x > x.mean()``."""
        whole = self.predict(X)
        # Rows that were predicted alike are those that a pooled statistic would set apart.
        rows = np.sort(np.argsort(whole.astype(str), kind="stable")[: -(-n_rows // 3)])
        part = self.predict(_safe_indexing(X, rows))
        tolerance = 1e-4 * float(np.abs(whole).max()) if self.regression else 0.0
        if np.any(np.abs(part - whole[rows]) > tolerance if tolerance else part != whole[rows]):
            rule = f"Rule {self.index_}" if len(self.rules) > 1 else "The rule"
            raise Refusal(
                f"{rule} predicts a row differently when other rows are left out, so "
                "it is random or learns from the table. Write any such statistic in as a constant."
            )

    def __sklearn_clone__(self) -> Self:
        """Keep the rules as they are, since cloning would untrain pretrained models."""
        return type(self)(**{k: copy.copy(v) for k, v in self.get_params(deep=False).items()})

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required, tags.no_validation = True, True
        if self.regression:
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags(poor_score=True)
        else:
            tags.estimator_type = "classifier"
            tags.classifier_tags = ClassifierTags(poor_score=True)
        return tags


def _squared_error(y_true: Any, y_pred: Any) -> Any:
    return np.square(np.subtract(y_true, y_pred, dtype=float))
