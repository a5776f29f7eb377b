"""Compression, with models that a few rows can pin down."""

from typing import Any

from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from riskbound.auto.presets.recipe import Recipe
from riskbound.methods.compression import Compression
from riskbound.selection.kinds import KINDS, TableShape, logistic, table_pipeline

# Every round refits, so a larger table gets fewer rounds, and boosting in place of the SVM.
_ROWS_FOR_MANY_ROUNDS = 5_000


def recipes(shape: TableShape) -> list[Recipe]:
    """Return Pick-to-Learn first, started from the rows that the encoder needs anyway."""
    # A regression loss pays for every subset, so rounds after the first few cannot win.
    rounds = 15 if shape.n_classes and shape.n_rows <= _ROWS_FOR_MANY_ROUNDS else 3
    picking = Compression(batch_size=1 + shape.n_rows // 400, max_rounds=rounds)
    found = [Recipe("pick-to-learn", picking, _candidates(shape))]
    if shape.n_classes and shape.n_rows <= KINDS["svm"].most_rows:
        svm, nearest = _svm(shape), table_pipeline(KNeighborsClassifier(1))
        found += [
            Recipe("pick-to-learn-plain", Compression(head_start=False, set_aside=0.1), svm),
            Recipe("support-vectors", Compression("support-vectors", set_aside=0.1), svm),
            Recipe(
                "condensed-neighbours",
                Compression("condensed", set_aside=0.1),
                {"nearest neighbours, k=1": nearest},
            ),
        ]
    return found


def _candidates(shape: TableShape) -> dict[str, Pipeline]:
    if shape.n_classes:
        linear = {"logistic regression, C=0.3": table_pipeline(logistic(0.3, max_iter=200))}
    else:
        linear = {"ridge, alpha=3.3": table_pipeline(Ridge(3.3))}
    if shape.n_rows <= _ROWS_FOR_MANY_ROUNDS:
        return linear | _svm(shape)
    kind = HistGradientBoostingClassifier if shape.n_classes else HistGradientBoostingRegressor
    boosting = kind(max_iter=60, l2_regularization=0.1, early_stopping=False)
    return linear | {"gradient boosting, 60 stages": table_pipeline(boosting)}


def _svm(shape: TableShape) -> dict[str, Pipeline]:
    gamma = float(f"{0.5 / shape.n_columns:.2g}")
    model: Any = SVC(C=10, gamma=gamma)
    if not shape.n_classes:
        model = TransformedTargetRegressor(SVR(C=10, gamma=gamma), transformer=StandardScaler())
    return {f"SVM, C=10, gamma={gamma}": table_pipeline(model)}
