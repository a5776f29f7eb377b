"""What a kind of model knows of a table, and the parts that it builds its candidates from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import is_classifier
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline

from riskbound.models.columns import TableEncoder
from riskbound.models.target_scale import TargetScale
from riskbound.selection.effort import Effort

QUICK, NORMAL, THOROUGH = Effort
FEW_ROWS, MANY_ROWS, VERY_MANY_ROWS = 700, 8_000, 60_000
MANY_COLUMNS, MANY_CLASSES, VERY_MANY_CLASSES = 1_000, 12, 100


@dataclass(frozen=True, kw_only=True)
class TableShape:
    """All that the choice of candidates may know of a table: nothing that could fit its rows.

    ``n_classes`` is 0 for regression. ``n_columns`` counts columns before encoding.
    """

    n_rows: int
    n_columns: int
    n_classes: int
    has_text: bool = False

    @classmethod
    def of(cls, X: Any, y: Any, *, is_classification: bool) -> Self:
        """Measure a table."""
        n_rows, n_columns = np.shape(X)
        n_classes = len(np.unique(y)) if is_classification else 0
        return cls(n_rows=n_rows, n_columns=n_columns, n_classes=n_classes)

    @property
    def blind(self) -> Self:
        """The shape without what only the rows' values tell, for where any row may certify."""
        return replace(self, n_classes=min(self.n_classes, 1) * 2, has_text=False)


class Offer(NamedTuple):
    """A candidate, and the least effort that tries it."""

    name: str
    pipeline: Pipeline
    effort: Effort = NORMAL


Offers = Iterator[Offer]


def table_pipeline(
    model: Any, *, scale: bool = True, one_hot: bool = True, between: Sequence[Any] = ()
) -> Pipeline:
    """Put the encoding of a table's columns, and any transformers ``between``, before a model."""
    middle = [(type(step).__name__.lower(), step) for step in between]
    encoder = TableEncoder(scale=scale, one_hot=one_hot)
    return Pipeline([("columns", encoder), *middle, ("model", model)])


def logistic(C: float, **options: Any) -> LogisticRegression:
    """Set the penalty under either of its names: scikit-learn 1.10 has ``alpha = 1 / C``."""
    penalty = {"alpha": 1 / C} if "alpha" in LogisticRegression().get_params() else {"C": C}
    return LogisticRegression(**penalty, **options)


def on_log_scale(model: Any) -> TransformedTargetRegressor:
    """Have a regressor learn the target's logarithm."""
    return TransformedTargetRegressor(
        model, transformer=TargetScale(logarithm=True), check_inverse=False
    )


def standardised(model: Any) -> Any:
    """Scale a regressor's target, which single precision or a fixed tolerance might not resolve."""
    if is_classifier(model):
        return model
    return TransformedTargetRegressor(model, transformer=TargetScale(), check_inverse=False)


def normal_if(is_worthwhile: bool) -> Effort:
    """Return the effort that tries a candidate."""
    return NORMAL if is_worthwhile else THOROUGH
