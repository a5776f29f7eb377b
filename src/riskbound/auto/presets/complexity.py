"""The complexity bounds, over classes that are small enough to be bounded."""

from typing import Any

from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier

from riskbound.auto.presets.recipe import Recipe
from riskbound.methods.complexity import Complexity
from riskbound.methods.complexity.measures import BOUNDS
from riskbound.models.histogram import Histogram
from riskbound.models.intervals import Intervals
from riskbound.models.ramp import RampClassifier
from riskbound.models.stagewise import StagewiseRegressor
from riskbound.models.stump import Stump
from riskbound.selection.kinds import TableShape, logistic, table_pipeline

_MOST_SET_ASIDE = 2_000
_ROWS_PER_LEAF = 60  # with fewer, a leaf adds more to the bound than it can take off the error
_ROWS_PER_STEP = 50


def recipes(shape: TableShape) -> list[Recipe]:
    """Return a choice among trees, grids and linear models, and then each bound by its name."""
    few = max(1, min(max(shape.n_rows // 10, 30), shape.n_rows // 4, _MOST_SET_ASIDE))
    if not shape.n_classes:
        return [Recipe("complexity", Complexity(set_aside=few), _stagewise(shape))]
    more = max(1, min(shape.n_rows // 4, _MOST_SET_ASIDE))
    is_binary = shape.n_classes == 2
    grids = {
        f"histogram, {bins} bins on {columns} of the columns": _raw(
            Histogram(bins, n_features=columns)
        )
        for bins, columns in ((8, 1), (4, 2), (4, 3))
    }
    default = _trees(shape) | grids | (_two_class_models(shape, few) if is_binary else {})
    found = [
        Recipe("complexity", Complexity(set_aside=few), default),
        Recipe("union", Complexity("union", set_aside=more), grids),
    ]
    if not is_binary:
        return found
    found.append(Recipe("shell", Complexity("shell", set_aside=more), grids))
    found += [
        Recipe(bound, Complexity(bound, n_draws=100, set_aside=few), {"stump": _raw(Stump())})
        for bound in BOUNDS
        if bound not in ("union", "shell")
    ]
    found.append(Recipe("margin", Complexity(set_aside=few), _balls(shape)))
    # Its log-odds are a sum of 1 and of each column and its square, with any weights (Dudley 1978).
    k = min(3, shape.n_columns)
    bayes = table_pipeline(GaussianNB(), between=[SelectKBest(k=k)])
    method = Complexity(vc_dimension=2 * k + 1, set_aside=few)
    return [*found, Recipe("vc-dimension", method, {f"naive Bayes on {k} of the columns": bayes})]


def _stagewise(shape: TableShape) -> dict[str, Pipeline]:
    """More steps are finer ones, so that each class can reach a similar size of coefficient."""
    sizes = {2: 0.4, 4: 0.3, 8: 0.2, 16: 0.15, 32: 0.1, 64: 0.05, 128: 0.04}
    return {
        f"linear, {n_steps} steps": table_pipeline(StagewiseRegressor(n_steps, step=step))
        for n_steps, step in sizes.items()
        if n_steps <= max(shape.n_rows // _ROWS_PER_STEP, 8)
    }


def _raw(model: Any) -> Pipeline:
    return table_pipeline(model, scale=False)


def _trees(shape: TableShape) -> dict[str, Pipeline]:
    most = max(shape.n_rows // _ROWS_PER_LEAF, 2 * shape.n_classes, 4)
    sizes = [size for size in (3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128, 256, 512) if size <= most]
    return {
        f"tree, {size} leaves": _raw(DecisionTreeClassifier(max_leaf_nodes=size)) for size in sizes
    }


def _two_class_models(shape: TableShape, n_aside: int) -> dict[str, Pipeline]:
    models = {
        "stump": _raw(Stump()),
        "one interval": _raw(Intervals()),
        "logistic regression": table_pipeline(logistic(100, max_iter=200)),
    }
    for size in (2, 5):
        if 4 * size <= min(shape.n_columns, n_aside):
            models[f"logistic regression on {size} components"] = table_pipeline(
                logistic(100, max_iter=200), between=[PCA(size)]
            )
    return models


def _balls(shape: TableShape) -> dict[str, Pipeline]:
    """Scaled columns give a row a length near ``sqrt(n_columns)``, which sets the useful norms."""
    balls = {}
    for complexity in (0.05, 0.1, 0.2):
        norm = float(f"{complexity / 2 * (shape.n_rows / (shape.n_columns + 1)) ** 0.5:.2g}")
        balls[f"linear, norm {norm}"] = table_pipeline(RampClassifier(norm))
    return balls
