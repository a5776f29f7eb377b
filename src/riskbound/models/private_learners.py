"""Learners that are differentially private: the exponential mechanism over a finite class."""

import operator
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special
from sklearn.base import BaseEstimator, ClassifierMixin, is_regressor
from sklearn.utils import check_consistent_length, column_or_1d
from sklearn.utils.validation import check_is_fitted, validate_data

from riskbound._base.inputs import Floats
from riskbound._base.refusal import Refusal
from riskbound.bounds.checks import check_losses
from riskbound.bounds.privacy import check_epsilon
from riskbound.evaluation.noise import Uniforms, draw_index, exponential_log_weights
from riskbound.models.finite_class import FiniteClass, each_rule_predictions

RowLosses = Callable[[Any, Any], Any]
MOST_STUMPS = 20_000_000


class PrivateLearner(BaseEstimator):
    """Draws one of its rules, with probability proportional to ``exp(-epsilon * loss / 2)``.

    ``loss`` is the rule's total over the training rows. The fitted object keeps the rule that was
    drawn and nothing else about those rows, so all of it is ``epsilon``-differentially private.
    """

    epsilon: float | None

    def fit(
        self, X: Any, y: Any, loss: RowLosses | None = None, generator: Uniforms | None = None
    ) -> Self:
        """Draw a rule, afresh at each call.

        Parameters
        ----------
        X, y
        loss : callable, optional
            ``loss(y_true, y_pred)`` gives each row's loss, in [0, 1]. By default, the 0/1 error.
        generator : optional
            For tests, in place of the operating system's randomness.
        """
        if self.epsilon is None:
            raise Refusal(f"Give {type(self).__name__} an epsilon, or fit it under Privacy.")
        if loss is None and is_regressor(self):
            raise Refusal(
                "A private draw needs a bounded loss, and squared errors are not. Pass fit a loss "
                "with values in [0, 1], or fit under Privacy, which caps the errors."
            )
        check_consistent_length(X, y)
        totals = self.total_losses(X, column_or_1d(y, warn=True), loss or operator.ne)
        weights = exponential_log_weights(totals, check_epsilon(self.epsilon))
        return self.keep(draw_index(weights, generator), X)

    def total_losses(self, X: Any, y: NDArray[Any], loss: RowLosses) -> Floats:
        """Return each rule's summed loss. These sums are not private, and are never stored."""
        raise NotImplementedError

    def keep(self, index: int, X: Any) -> Self:
        """Become the rule at ``index`` of :meth:`total_losses`, which was given this ``X``."""
        raise NotImplementedError

    def describe(self) -> str:
        """Name the rule that was drawn, as a noun phrase."""
        raise NotImplementedError


class PrivateFiniteClass(PrivateLearner, FiniteClass):
    """Draw privately from your own rules or pretrained models.

    Parameters
    ----------
    rules, regression
        As for :class:`FiniteClass`.
    epsilon : float, optional
        Under ``Privacy`` it may be left out, and is then the method's.
    labels : list, optional
        For ``classes_``, which scikit-learn's scorers need, and the rows may not supply. By default
        those of the rule that was drawn, if it is a fitted classifier.

    Attributes
    ----------
    index_ : int
        The position of the rule that was drawn.

    Examples
    --------
    >>> X = np.arange(1000)[:, None]
    >>> rules = [lambda X: X[:, 0] > 200, lambda X: X[:, 0] > 500]
    >>> PrivateFiniteClass(rules, epsilon=1).fit(X, X[:, 0] > 500).index_
    1
    """

    def __init__(
        self,
        rules: Sequence[Any],
        *,
        epsilon: float | None = None,
        labels: Sequence[Any] | None = None,
        regression: bool = False,
    ) -> None:
        super().__init__(rules, regression=regression)
        self.labels = labels
        self.epsilon = epsilon

    def total_losses(self, X: Any, y: NDArray[Any], loss: RowLosses) -> Floats:
        outputs = each_rule_predictions(self.rules, X)
        return np.array([_row_losses(loss, y, output).sum() for output in outputs])

    def keep(self, index: int, X: Any) -> Self:
        validate_data(self, X, skip_check_array=True)
        self.index_ = index
        labels = (
            getattr(self.rules[index], "classes_", None) if self.labels is None else self.labels
        )
        if labels is not None:
            self.classes_ = np.unique(labels)
        self._check_row_by_row(X, X.shape[0] if hasattr(X, "shape") else len(X))
        return self

    def describe(self) -> str:
        return f"rule {self.index_} of the {len(self.rules):,} listed (counting from 0)"


class PrivateStump(ClassifierMixin, PrivateLearner):
    """Draw privately a rule that compares one column with one threshold.

    Parameters
    ----------
    labels : list, optional
        The classes, since reading them from the rows would not be private. Under ``Privacy``
        they may be left out, and then come from set-aside rows.
    thresholds : array, optional
        Tried on every column. The default, 15 normal quantiles, suits standardised columns.
    epsilon : float, optional
        Under ``Privacy`` it may be left out, and is then the method's.

    Attributes
    ----------
    column_, threshold_, below_, above_
        The rule predicts ``below_`` where the column is at most the threshold, else ``above_``.

    Examples
    --------
    >>> X = np.linspace(-2, 2, 1000)[:, None]
    >>> PrivateStump([False, True], epsilon=2).fit(X, X[:, 0] > 0).threshold_
    0.0
    """

    def __init__(
        self,
        labels: Sequence[Any] | None = None,
        *,
        thresholds: ArrayLike | None = None,
        epsilon: float | None = None,
    ) -> None:
        self.labels = labels
        self.thresholds = thresholds
        self.epsilon = epsilon

    def total_losses(self, X: Any, y: NDArray[Any], loss: RowLosses) -> Floats:
        X, (thresholds, classes) = validate_data(self, X, dtype=np.float64), self._grid()
        if (count := X.shape[1] * len(thresholds) * len(classes) ** 2) > MOST_STUMPS:
            raise Refusal(
                f"That makes {count:,} stumps, and the limit is {MOST_STUMPS:,}. Use fewer "
                "columns, thresholds or classes."
            )
        by_class = np.column_stack([_row_losses(loss, y, np.full(len(y), c)) for c in classes])
        below = np.stack([(threshold >= X).T @ by_class for threshold in thresholds], axis=1)
        above = by_class.sum(axis=0) - below
        return np.ravel(below[..., :, None] + above[..., None, :])

    def keep(self, index: int, X: Any) -> Self:
        thresholds, self.classes_ = self._grid()
        shape = (self.n_features_in_, len(thresholds), len(self.classes_), len(self.classes_))
        self.column_, at, below, above = map(int, np.unravel_index(index, shape))
        self.threshold_ = float(thresholds[at])
        self.below_, self.above_ = self.classes_[[below, above]].tolist()
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict with the stump that was drawn."""
        check_is_fitted(self, "column_")
        # In float32 the threshold would be rounded, and this would not be the rule that was scored.
        X = validate_data(self, X, dtype=np.float64, reset=False)
        is_above = X[:, self.column_] > self.threshold_
        sides = np.array([self.below_, self.above_], self.classes_.dtype)
        return np.asarray(sides[is_above.astype(int)])

    def describe(self) -> str:
        return (
            f"the stump that predicts {self.above_!r} where its input {self.column_} exceeds "
            f"{self.threshold_:.3g}, and otherwise {self.below_!r}"
        )

    def _grid(self) -> tuple[Floats, NDArray[Any]]:
        if self.labels is None or not len(self.labels):
            raise Refusal(
                "PrivateStump needs its labels: reading the classes from the rows would not be "
                "private. List them, or fit it under Privacy."
            )
        usual = special.ndtri(np.arange(1, 16) / 16)
        thresholds = np.asarray(usual if self.thresholds is None else self.thresholds, dtype=float)
        if thresholds.ndim != 1 or not thresholds.size or np.isnan(thresholds).any():
            raise Refusal(f"thresholds must be a list of numbers, not {self.thresholds!r}.")
        return thresholds, np.unique(self.labels)


def _row_losses(loss: RowLosses, y: NDArray[Any], output: NDArray[Any]) -> Floats:
    losses = check_losses(loss(y, output))
    if len(losses) != len(y):
        raise Refusal(f"The loss gave {len(losses)} values for {len(y)} rows. Give one each.")
    return losses
