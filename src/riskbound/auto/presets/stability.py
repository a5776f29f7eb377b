"""Stability, with one model for each known constant: these bounds pay dearly for a choice."""

from typing import Any

from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.svm import LinearSVC

from riskbound._base.refusal import Refusal
from riskbound.auto.presets.recipe import Recipe
from riskbound.methods.stability import Stability
from riskbound.selection.kinds import KINDS, TableShape, logistic, table_pipeline

_ROWS_FOR_THREE_NEIGHBOURS = 20_000  # from here, two more add under 0.04 to the bound


def recipes(shape: TableShape) -> list[Recipe]:
    """Return nearest neighbours first, then the linear models that suit the target."""
    n, found = shape.n_rows, []
    if n <= KINDS["knn"].most_rows:
        k = 1 if n < _ROWS_FOR_THREE_NEIGHBOURS else 3
        kind = KNeighborsClassifier if shape.n_classes else KNeighborsRegressor
        found.append(_recipe("neighbours", f"nearest neighbours, k={k}", kind(k)))
    # A scaled row's squared length is about the number of columns.
    if shape.n_classes == 2:
        C = float(f"{1 / (n * shape.n_columns):.2g}")
        svm, linear = LinearSVC(C=C, loss="hinge"), logistic(C, fit_intercept=False, tol=1e-8)
        found.append(_recipe("svm", f"linear SVM, C={C}", svm))
        found.append(_recipe("logistic", f"logistic regression, C={C}", linear))
    elif not shape.n_classes:
        alpha = n * shape.n_columns
        ridge = Ridge(alpha, fit_intercept=False)
        found.append(_recipe("ridge", f"ridge, alpha={alpha}", ridge, centre_targets=True))
    if not found:
        raise Refusal(
            "With more than two classes, stability covers only nearest neighbours, which are too "
            f"slow past {KINDS['knn'].most_rows:,} rows. Use hold-out."
        )
    return found


def _recipe(name: str, candidate: str, model: Any, **options: Any) -> Recipe:
    return Recipe(f"stability-{name}", Stability(**options), {candidate: table_pipeline(model)})
