"""The kinds of model that can be asked for: an entry each, in ``KINDS``."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from sklearn.pipeline import Pipeline

from riskbound._base.refusal import Refusal
from riskbound.selection.effort import Effort
from riskbound.selection.kinds import usual
from riskbound.selection.kinds.boosted import (
    boosted_trees,
    histogram_boosting,
    lightgbm,
    xgboost,
)
from riskbound.selection.kinds.offer import (
    NORMAL,
    QUICK,
    Offers,
    TableShape,
)


@dataclass(frozen=True)
class ModelKind:
    """Candidates that can be asked for by one name.

    Attributes
    ----------
    candidates : callable
        Offers the candidates that suit a table's shape.
    most_rows : float
        Past this, fitting or predicting takes too long.
    trusted : tuple of str
        The types in its fitted models that skops does not trust by itself.
    is_small : bool
        Whether all its candidates are tried when it is asked for, unless the effort is quick.
    is_extra : bool
        Whether it needs a package of its own name. It is then tried only when asked for, so that
        what is installed changes no result.
    """

    name: str
    candidates: Callable[[TableShape], Offers]
    most_rows: float = math.inf
    trusted: tuple[str, ...] = ()
    is_small: bool = False
    is_extra: bool = False


def default_candidates(
    shape: TableShape, models: Sequence[str] | None = None, effort: Effort = NORMAL
) -> dict[str, Pipeline]:
    """Return pipelines by name: of the kinds in ``models``, or of all that suit the table."""
    fits = [name for name, kind in KINDS.items() if shape.n_rows <= kind.most_rows]
    found: dict[str, Pipeline] = {}
    for name in models or [name for name in fits if not KINDS[name].is_extra]:
        if name not in KINDS:
            raise Refusal(f"There are no {name!r} models. Choose from: {', '.join(KINDS)}.")
        if name not in fits:
            raise Refusal(
                f"{name} is offered up to {KINDS[name].most_rows:,} rows, as it is too slow "
                f"beyond, and this table has {shape.n_rows:,}. Choose from: {', '.join(fits)}."
            )
        offers = list(KINDS[name].candidates(shape))
        if models and not offers:
            raise Refusal(f"No {name} model suits this table. Choose from: {', '.join(fits)}.")
        tried = [offer for offer in offers if offer.effort <= effort]
        if models:
            tried = offers if KINDS[name].is_small and effort > QUICK else tried or offers[:2]
        found |= {offer.name: offer.pipeline for offer in tried}
    return found


_TREE = "sklearn.tree._tree.Tree"
_NEIGHBOUR_INDEX = (
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.neighbors._kd_tree.KDTree",
)
_BOOSTED_TREE = "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor"
KINDS = {
    kind.name: kind
    for kind in (
        ModelKind("linear", usual.linear, is_small=True),
        ModelKind("additive", usual.additive, most_rows=200_000),
        ModelKind("screened", usual.screened),
        ModelKind("text", usual.text),
        ModelKind("kernel", usual.kernel, most_rows=200_000),
        ModelKind("mixture", usual.mixture, most_rows=80_000),
        ModelKind("mlp", usual.mlp),
        ModelKind("knn", usual.knn, most_rows=50_000, trusted=_NEIGHBOUR_INDEX, is_small=True),
        ModelKind("svm", usual.svm, most_rows=15_000, is_small=True),
        ModelKind("forest", usual.forest, trusted=(_TREE,), is_small=True),
        ModelKind(
            "boosting",
            partial(boosted_trees, name="gradient boosting", make=histogram_boosting),
            trusted=(_BOOSTED_TREE,),
        ),
        ModelKind(
            "lightgbm", partial(boosted_trees, name="LightGBM", make=lightgbm), is_extra=True
        ),
        ModelKind("xgboost", partial(boosted_trees, name="XGBoost", make=xgboost), is_extra=True),
    )
}
