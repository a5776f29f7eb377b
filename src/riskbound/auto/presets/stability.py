"""Stability, with few candidates: these bounds pay dearly for a choice."""

from typing import Any

from sklearn.feature_selection import SelectKBest, f_classif, f_regression
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import Normalizer
from sklearn.svm import LinearSVC

from riskbound._base.refusal import Refusal
from riskbound.auto.presets.recipe import Recipe, rows_for_encoding
from riskbound.methods.stability import Stability
from riskbound.selection.kinds import KINDS, TableShape, logistic, table_pipeline

_ROWS_FOR_THREE_NEIGHBOURS = 20_000  # from here, two more add under 0.04 to the bound
_ROWS_FOR_NEIGHBOURS_ALONE = 1_200


def recipes(shape: TableShape) -> list[Recipe]:
    """Return the choice that suits the table's size first, then one model for each constant."""
    n, found = shape.n_rows, []
    if n <= KINDS["knn"].most_rows:
        k = 1 if n < _ROWS_FOR_THREE_NEIGHBOURS else 3
        found.append(_recipe("neighbours", f"nearest neighbours, k={k}", _neighbours(shape, k)))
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
    return [_default(shape), *found]


def _default(shape: TableShape) -> Recipe:
    """Nearest neighbours; and linear models, where those are too slow or the rows too few.

    A bound for neighbours widens with the root of its share of the budget, and the others only
    with its logarithm. So the neighbours get most of it.
    """
    nearest, linear = dict[str, Pipeline](), dict[str, Pipeline]()
    if shape.n_rows <= KINDS["knn"].most_rows:
        nearest["nearest neighbours, k=1"] = table_pipeline(_neighbours(shape, 1))
    if not shape.n_classes:
        linear = _ridges(shape)
    elif shape.n_classes == 2 and (shape.n_rows < _ROWS_FOR_NEIGHBOURS_ALONE or not nearest):
        linear = _svms(shape, with_intercept=not nearest)
    aside = rows_for_encoding(shape)
    method = Stability(radius=1, centre_targets=not shape.n_classes, set_aside=aside)
    return Recipe("stability", method, nearest | linear, long_shots=[*linear] if nearest else [])


def _neighbours(shape: TableShape, k: int) -> Any:
    return (KNeighborsClassifier if shape.n_classes else KNeighborsRegressor)(k)


def _svms(shape: TableShape, *, with_intercept: bool) -> dict[str, Pipeline]:
    C = float(f"{0.5 / shape.n_rows:.2g}")
    svm = LinearSVC(C=C, loss="hinge", fit_intercept=False)
    found = {f"linear SVM on a few columns, C={C}": _on_few_columns(svm, shape)}
    if with_intercept:  # for classes of unequal size
        svm = LinearSVC(C=C, loss="hinge")
        found[f"linear SVM, C={C}"] = table_pipeline(svm, between=[Normalizer()])
    return found


def _ridges(shape: TableShape) -> dict[str, Pipeline]:
    """A stronger penalty would lower the bound on a small table, but only by learning nothing."""
    ridges = (Ridge(each, fit_intercept=False) for each in (shape.n_rows / 2, 2.0 * shape.n_rows))
    return {
        f"ridge on a few columns, alpha={ridge.alpha:.0f}": _on_few_columns(ridge, shape)
        for ridge in ridges
    }


def _on_few_columns(model: Any, shape: TableShape) -> Pipeline:
    """The constant grows with a row's length, so keep the telling columns, at a length of 1."""
    best = SelectKBest(f_classif if shape.n_classes else f_regression, k=min(3, shape.n_columns))
    return table_pipeline(model, between=[best, Normalizer()])


def _recipe(name: str, candidate: str, model: Any, **options: Any) -> Recipe:
    return Recipe(f"stability-{name}", Stability(**options), {candidate: table_pipeline(model)})
