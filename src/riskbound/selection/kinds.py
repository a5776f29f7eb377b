"""The usual kinds of model for a table: an entry each, in ``KINDS``."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from riskbound._base.refusal import Refusal
from riskbound.models.columns import TableEncoder

Named = Iterator[tuple[str, Pipeline]]
_MOST_ROWS_PER_TREE = 50_000


@dataclass(frozen=True, kw_only=True)
class TableShape:
    """All that the choice of candidates may know of a table: nothing that could fit its rows.

    ``n_classes`` is 0 for regression. ``n_columns`` counts columns before encoding.
    """

    n_rows: int
    n_columns: int
    n_classes: int

    @classmethod
    def of(cls, X: Any, y: Any, *, is_classification: bool) -> Self:
        """Measure a table."""
        n_rows, n_columns = np.shape(X)
        n_classes = len(np.unique(y)) if is_classification else 0
        return cls(n_rows=n_rows, n_columns=n_columns, n_classes=n_classes)


@dataclass(frozen=True)
class ModelKind:
    """Candidates that can be asked for by one name.

    Attributes
    ----------
    candidates : callable
        Gives a name and a pipeline for each candidate that suits a table's shape.
    most_rows : float
        Past this, fitting or predicting takes too long.
    trusted : tuple of str
        The types in its fitted models that skops does not trust by itself.
    """

    name: str
    candidates: Callable[[TableShape], Named]
    most_rows: float = math.inf
    trusted: tuple[str, ...] = ()


def default_candidates(
    shape: TableShape, models: Sequence[str] | None = None
) -> dict[str, Pipeline]:
    """Return pipelines by name: of the kinds in ``models``, or of all that suit the size."""
    fits = [name for name, kind in KINDS.items() if shape.n_rows <= kind.most_rows]
    for name in models or ():
        if name not in KINDS:
            raise Refusal(f"There are no {name!r} models. Choose from: {', '.join(KINDS)}.")
        if name not in fits:
            raise Refusal(
                f"{name} is offered up to {KINDS[name].most_rows:,} rows, as it is too slow "
                f"beyond, and this table has {shape.n_rows:,}. Choose from: {', '.join(fits)}."
            )
    return dict(each for name in models or fits for each in KINDS[name].candidates(shape))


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


def _linear(shape: TableShape) -> Named:
    for C in (0.03, 0.3, 10):
        if shape.n_classes:
            yield f"logistic regression, C={C}", table_pipeline(logistic(C, max_iter=200))
        else:
            yield f"ridge, alpha={1 / C:.2g}", table_pipeline(Ridge(float(f"{1 / C:.2g}")))


def _knn(shape: TableShape) -> Named:
    model = KNeighborsClassifier if shape.n_classes else KNeighborsRegressor
    for k in (1, 5, 15):
        if k == 1 or k <= shape.n_rows / 5:
            yield f"nearest neighbours, k={k}", table_pipeline(model(k, weights="distance"))


def _svm(shape: TableShape) -> Named:
    for narrowness, costs in ((0.25, (1, 10)), (1, (1, 10)), (4, (10,))):
        gamma = float(f"{narrowness / shape.n_columns:.2g}")
        for C in costs:
            model = SVC(C=C, gamma=gamma)
            if not shape.n_classes:
                model = SVR(C=C, gamma=gamma)
                model = TransformedTargetRegressor(model, transformer=StandardScaler())
            yield f"SVM, C={C}, gamma={gamma}", table_pipeline(model)


def _forest(shape: TableShape) -> Named:
    options: dict[str, Any] = {}
    if shape.n_rows > _MOST_ROWS_PER_TREE:  # keeps the time and the saved model bounded
        options = {"bootstrap": True, "max_samples": _MOST_ROWS_PER_TREE / shape.n_rows}
    if shape.n_classes:
        random, extra = RandomForestClassifier(**options), ExtraTreesClassifier(**options)
    else:
        options["min_samples_leaf"] = 1 + shape.n_rows // 2_000 if shape.n_rows < 10_000 else 5
        random = RandomForestRegressor(max_features=0.33, **options)
        extra = ExtraTreesRegressor(max_features=0.5, **options)
    yield "random forest", table_pipeline(random)
    yield "extra trees", table_pipeline(extra)


def _boosting(shape: TableShape) -> Named:
    model = HistGradientBoostingClassifier if shape.n_classes else HistGradientBoostingRegressor
    for stages in (40, 100) if shape.n_rows < 15_000 else (100, 250):
        # The penalty keeps a nearly pure leaf from taking a huge step.
        boosting = model(max_iter=stages, l2_regularization=0.1, early_stopping=False)
        yield f"gradient boosting, {stages} stages", table_pipeline(boosting)


_TREE = "sklearn.tree._tree.Tree"
_NEIGHBOUR_INDEX = (
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.neighbors._kd_tree.KDTree",
)
_BOOSTED_TREE = "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor"
KINDS = {
    kind.name: kind
    for kind in (
        ModelKind("linear", _linear),
        ModelKind("knn", _knn, most_rows=50_000, trusted=_NEIGHBOUR_INDEX),
        ModelKind("svm", _svm, most_rows=15_000),
        ModelKind("forest", _forest, trusted=(_TREE,)),
        ModelKind("boosting", _boosting, trusted=(_BOOSTED_TREE,)),
    )
}
