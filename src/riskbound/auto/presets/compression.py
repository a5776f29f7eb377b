"""Compression, with models that a few rows can pin down."""

from typing import Any

from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from riskbound.auto.presets.recipe import Recipe, rows_for_encoding
from riskbound.methods.compression import Compression
from riskbound.selection.kinds import KINDS, TableShape, logistic, table_pipeline

# Every round refits, so a larger table gets fewer rounds, and boosting in place of the SVM.
_ROWS_FOR_MANY_ROUNDS = 5_000
_ROWS_FOR_SVM = 50_000  # without a head start it learns from few rows, but predicts them all


def recipes(shape: TableShape) -> list[Recipe]:
    """Return first the recipe whose model learns from picked rows alone, and then the others."""
    # A regression loss pays for every subset, so rounds after the first few cannot win.
    rounds = 15 if shape.n_classes and shape.n_rows <= _ROWS_FOR_MANY_ROUNDS else 3
    picking = Compression(batch_size=1 + shape.n_rows // 400, max_rounds=rounds)
    found = [_default(shape), Recipe("pick-to-learn", picking, _candidates(shape))]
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


def _default(shape: TableShape) -> Recipe:
    """A head start would give a lower bound, but mostly as a hold-out under another name."""
    method = Compression(
        pick="any" if shape.n_classes else "worst",
        max_rounds=40 if shape.n_rows <= _ROWS_FOR_MANY_ROUNDS else 50,  # 260 or 680 rows
        best_round=True,
        head_start=False,
        set_aside=rows_for_encoding(shape),
    )
    svm = _svm(shape, 100 if shape.n_classes else 3) if shape.n_rows <= _ROWS_FOR_SVM else {}
    return Recipe("compression", method, _linear(shape) | svm)


def _linear(shape: TableShape) -> dict[str, Pipeline]:
    if shape.n_classes:
        return {"logistic regression, C=0.3": table_pipeline(logistic(0.3, max_iter=200))}
    return {"ridge, alpha=3.3": table_pipeline(Ridge(3.3))}


def _candidates(shape: TableShape) -> dict[str, Pipeline]:
    linear = _linear(shape)
    if shape.n_rows <= _ROWS_FOR_MANY_ROUNDS:
        return linear | _svm(shape)
    kind = HistGradientBoostingClassifier if shape.n_classes else HistGradientBoostingRegressor
    boosting = kind(max_iter=60, l2_regularization=0.1, early_stopping=False)
    return linear | {"gradient boosting, 60 stages": table_pipeline(boosting)}


def _svm(shape: TableShape, C: int = 10) -> dict[str, Pipeline]:
    gamma = float(f"{0.5 / shape.n_columns:.2g}")
    model: Any = SVC(C=C, gamma=gamma)
    if not shape.n_classes:
        model = TransformedTargetRegressor(SVR(C=C, gamma=gamma), transformer=StandardScaler())
    return {f"SVM, C={C}, gamma={gamma}": table_pipeline(model)}
