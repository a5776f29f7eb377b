"""The usual models for a table, as its size allows."""

from collections.abc import Iterator, Sequence
from typing import Any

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
from riskbound.auto.presets.recipe import TableShape, table_pipeline

Named = Iterator[tuple[str, Pipeline]]

# Rows of the table. Past these, fitting (an SVM) or predicting (neighbours) takes too long.
ROW_LIMITS = {"svm": 15_000, "knn": 50_000}
_MOST_ROWS_PER_TREE = 50_000


def default_candidates(
    shape: TableShape, models: Sequence[str] | None = None
) -> dict[str, Pipeline]:
    """Return pipelines by name: of the kinds in ``models``, or of all that suit the size."""
    fits = [kind for kind in _KINDS if shape.n_rows <= ROW_LIMITS.get(kind, shape.n_rows)]
    for kind in models or ():
        if kind not in _KINDS:
            raise Refusal(f"There are no {kind!r} models. Choose from: {', '.join(_KINDS)}.")
        if kind not in fits:
            raise Refusal(
                f"{kind} is offered up to {ROW_LIMITS[kind]:,} rows, as it is too slow beyond, and "
                f"this table has {shape.n_rows:,}. Choose from: {', '.join(fits)}."
            )
    return {name: pipeline for kind in models or fits for name, pipeline in _KINDS[kind](shape)}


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


_KINDS = {"linear": _linear, "knn": _knn, "svm": _svm, "forest": _forest, "boosting": _boosting}
