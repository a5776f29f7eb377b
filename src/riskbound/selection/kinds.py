"""The usual kinds of model for a table: an entry each, in ``KINDS``."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import is_classifier
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.feature_selection import SelectKBest, f_classif, f_regression
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC, SVR

from riskbound._base.refusal import Refusal
from riskbound.models.columns import TableEncoder
from riskbound.models.kernel import KernelClassifier, KernelRegressor
from riskbound.models.network import NetworkClassifier, NetworkRegressor
from riskbound.models.numbered_classes import NumberedClasses
from riskbound.models.ramps import Ramps
from riskbound.models.rank_scaler import RankScaler
from riskbound.models.target_scale import TargetScale
from riskbound.models.text import TfidfEncoder
from riskbound.selection.effort import Effort

QUICK, NORMAL, THOROUGH = Effort
_MOST_ROWS_PER_TREE = 50_000
_FEW_ROWS, _MANY_ROWS, _VERY_MANY_ROWS = 700, 8_000, 60_000
_MANY_COLUMNS, _MANY_CLASSES = 1_000, 12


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
    is_extra : bool
        Whether it needs a package of its own name. It is then tried only when asked for, so that
        what is installed changes no result.
    """

    name: str
    candidates: Callable[[TableShape], Offers]
    most_rows: float = math.inf
    trusted: tuple[str, ...] = ()
    is_extra: bool = False


def default_candidates(
    shape: TableShape, models: Sequence[str] | None = None, effort: Effort = NORMAL
) -> dict[str, Pipeline]:
    """Return pipelines by name: of the kinds in ``models``, or of all that suit the table.

    A kind that is asked for gives more candidates if ``effort`` would leave it no choice.
    """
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
        if models and len(tried) <= (effort > QUICK):
            tried = sorted(offers, key=lambda offer: offer.effort)[: 2 if tried else None]
        found |= {offer.name: offer.pipeline for offer in tried}
    return found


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


def _on_log_scale(model: Any) -> TransformedTargetRegressor:
    return TransformedTargetRegressor(
        model, transformer=TargetScale(logarithm=True), check_inverse=False
    )


def _standardised(model: Any) -> Any:
    """Scale a regressor's target, which single precision or a fixed tolerance might not resolve."""
    if is_classifier(model):
        return model
    return TransformedTargetRegressor(model, transformer=TargetScale(), check_inverse=False)


def _on_ranks(model: Any, *between: Any) -> Pipeline:
    return table_pipeline(model, between=[RankScaler(), *between])


def _normal_if(is_worthwhile: bool) -> Effort:
    return NORMAL if is_worthwhile else THOROUGH


def _linear(shape: TableShape) -> Offers:
    for C in (0.03, 0.3, 10):
        if shape.n_classes:
            name, model = f"logistic regression, C={C}", logistic(C, max_iter=200)
        else:
            name, model = f"ridge, alpha={1 / C:.2g}", Ridge(float(f"{1 / C:.2g}"))
        is_long = shape.n_rows >= _MANY_ROWS  # where the penalty hardly matters
        yield Offer(name, table_pipeline(model), QUICK if C == 0.3 else _normal_if(not is_long))


def _additive(shape: TableShape) -> Offers:
    effort = _normal_if(shape.n_columns <= 200 and shape.n_rows < _MANY_ROWS)
    if shape.n_classes:
        model = logistic(0.3, max_iter=200, tol=1e-3)
        yield Offer("additive model", _on_ranks(model, Ramps()), effort)
    else:
        yield Offer("additive model", _on_ranks(Ridge(3), Ramps()), effort)
        model = _on_log_scale(Ridge(3))
        yield Offer("additive model, log target", _on_ranks(model, Ramps()), effort)


def _screened(shape: TableShape) -> Offers:
    """Offer models of the columns that do best alone, since in a wide table few may matter."""
    test = f_classif if shape.n_classes else f_regression
    effort = _normal_if(shape.n_columns >= shape.n_rows / 10)
    for k in (10, 60) if shape.n_columns >= 150 else ():
        model = logistic(3 / k, max_iter=200) if shape.n_classes else Ridge(k / 3)
        pipeline = table_pipeline(model, between=[SelectKBest(test, k=k)])
        yield Offer(f"linear model of {k} columns", pipeline, effort)
    if shape.n_columns >= _MANY_COLUMNS:
        model = _histogram_boosting(_Trees(60, 0.12, 6, 5, 0.3), shape.n_classes > 0)
        pipeline = table_pipeline(model, between=[SelectKBest(test, k=200)])
        effort = _normal_if(shape.n_classes <= _MANY_CLASSES)
        yield Offer("gradient boosting on 200 columns", pipeline, effort)


def _text(shape: TableShape) -> Offers:
    def on_terms(model: Any, **options: bool) -> Pipeline:
        return Pipeline([("columns", TfidfEncoder(**options)), ("model", model)])

    if shape.has_text and shape.n_classes:
        yield Offer("logistic regression on TF-IDF", on_terms(logistic(20, tol=1e-3)), QUICK)
        yield Offer("naive Bayes on TF-IDF", on_terms(MultinomialNB(alpha=0.03), text_only=True))
    elif shape.has_text:
        for alpha, effort in ((1, QUICK), (0.2, NORMAL)):
            yield Offer(f"ridge on TF-IDF, alpha={alpha}", on_terms(Ridge(alpha)), effort)


def _kernel(shape: TableShape) -> Offers:
    model = KernelClassifier if shape.n_classes else KernelRegressor
    is_short, is_affordable = shape.n_rows < _MANY_ROWS, shape.n_rows < _VERY_MANY_ROWS
    usual, smooth = _normal_if(is_affordable), model(0.01, smooth=True)
    effort = QUICK if is_short else _normal_if(is_affordable and shape.n_classes != 2)
    yield Offer("kernel ridge", _on_ranks(model(0.1)), effort)
    effort = _normal_if(is_short or (is_affordable and shape.n_classes > 0))
    yield Offer("kernel ridge, smooth", _on_ranks(smooth), effort)
    yield Offer("kernel ridge, penalised", _on_ranks(model(0.4, n_rounds=1)), THOROUGH)
    yield Offer("kernel ridge, unranked", table_pipeline(model(0.001, smooth=True)), THOROUGH)
    if shape.n_classes:
        effort = _normal_if(
            shape.n_rows < (_VERY_MANY_ROWS if shape.n_classes > 2 else 2 * _MANY_ROWS)
        )
        yield Offer("kernel ridge, plain distance", _on_ranks(model(0.01, n_rounds=0)), effort)
    else:
        yield Offer("kernel ridge, smooth, log target", _on_ranks(_on_log_scale(smooth)), usual)
        yield Offer("kernel ridge, log target", _on_ranks(_on_log_scale(model(0.1))), THOROUGH)


def _mlp(shape: TableShape) -> Offers:
    model = NetworkClassifier if shape.n_classes else NetworkRegressor
    effort = _normal_if(shape.n_rows >= _MANY_ROWS and shape.n_columns < _MANY_COLUMNS)
    yield Offer("neural network", _on_ranks(model()), effort)
    if shape.n_rows >= _MANY_ROWS:
        yield Offer("neural network, wide", table_pipeline(model((256, 128), 6_000_000)), THOROUGH)


def _knn(shape: TableShape) -> Offers:
    model = KNeighborsClassifier if shape.n_classes else KNeighborsRegressor
    for k in (1, 5, 15):
        if k == 1 or k <= shape.n_rows / 5:
            pipeline = table_pipeline(model(k, weights="distance"))
            yield Offer(f"nearest neighbours, k={k}", pipeline, THOROUGH)


def _svm(shape: TableShape) -> Offers:
    for narrowness, costs in ((0.25, (1, 10)), (1, (1, 10)), (4, (10,))):
        gamma = float(f"{narrowness / shape.n_columns:.2g}")
        for C in costs:
            model = _standardised((SVC if shape.n_classes else SVR)(C=C, gamma=gamma))
            yield Offer(f"SVM, C={C}, gamma={gamma}", table_pipeline(model), THOROUGH)


def _forest(shape: TableShape) -> Offers:
    options: dict[str, Any] = {}
    if shape.n_rows > _MOST_ROWS_PER_TREE:  # keeps the time and the saved model bounded
        options = {"bootstrap": True, "max_samples": _MOST_ROWS_PER_TREE / shape.n_rows}
    if shape.n_classes:
        random, extra = RandomForestClassifier(**options), ExtraTreesClassifier(60, **options)
    else:
        options["min_samples_leaf"] = min(1 + shape.n_rows // 3_000, 5)
        random = RandomForestRegressor(max_features=0.33, **options)
        share = min(0.7, 20 / shape.n_columns)
        extra = ExtraTreesRegressor(50, max_features=share, **options)
    is_wanted = shape.n_rows < 2 * _MANY_ROWS or shape.n_classes > _MANY_CLASSES
    yield Offer("extra trees", table_pipeline(_standardised(extra)), _normal_if(is_wanted))
    yield Offer("random forest", table_pipeline(_standardised(random)), THOROUGH)


@dataclass(frozen=True)
class _Trees:
    """The settings that every library of boosted trees shares."""

    stages: int
    rate: float
    leaves: int
    rows_per_leaf: int
    share_of_columns: float
    is_absolute: bool = False


def _boosted(shape: TableShape, name: str, make: Callable[[_Trees, bool], Any]) -> Offers:
    n_rows, share = shape.n_rows, 0.35 if shape.n_columns > 8 else 0.5
    if n_rows < _FEW_ROWS:
        usual, shallow = _Trees(50, 0.15, 12, 5, share), _Trees(50, 0.15, 4, 5, 0.5)
    elif n_rows < _MANY_ROWS / 2 or (shape.n_classes > 2 and n_rows < _VERY_MANY_ROWS):
        usual, shallow = _Trees(90, 0.1, 22, 10, share), _Trees(70, 0.12, 6, 10, 0.5)
    elif n_rows < _VERY_MANY_ROWS:
        usual, shallow = _Trees(150, 0.08, 40, 8, share), _Trees(220, 0.13, 9, 4, share)
    else:
        usual, shallow = _Trees(200, 0.12, 63, 20, 0.5), _Trees(300, 0.15, 12, 20, 0.5)
    slow = replace(usual, stages=4 * usual.stages, rate=usual.rate / 2.5)
    # Each class needs trees of its own, and each column a histogram in every leaf.
    is_affordable = shape.n_classes <= _MANY_CLASSES and shape.n_columns < _MANY_COLUMNS

    def offer(variant: str, trees: _Trees, effort: Effort, is_log: bool = False) -> Offer:
        model = make(trees, shape.n_classes > 0)
        pipeline = table_pipeline((_on_log_scale if is_log else _standardised)(model))
        return Offer(name + variant, pipeline, effort if is_affordable else THOROUGH)

    yield offer("", usual, QUICK)
    yield offer(
        ", shallow",
        shallow,
        _normal_if(shape.n_classes == 2 and _FEW_ROWS <= n_rows < _VERY_MANY_ROWS),
    )
    if is_affordable:
        yield offer(", slow", slow, THOROUGH)
    if not shape.n_classes:
        yield offer(", log target", usual, _normal_if(n_rows >= _FEW_ROWS), is_log=True)
        # It finds a median in every leaf, which is slow.
        median = replace(usual, leaves=usual.leaves // 2, is_absolute=True)
        yield offer(", absolute error", median, NORMAL)


def _histogram_boosting(trees: _Trees, is_classification: bool) -> Any:
    model = HistGradientBoostingClassifier if is_classification else HistGradientBoostingRegressor
    return model(
        max_iter=trees.stages,
        learning_rate=trees.rate,
        max_leaf_nodes=trees.leaves,
        min_samples_leaf=trees.rows_per_leaf,
        max_features=trees.share_of_columns,
        l2_regularization=1.0,  # keeps a nearly pure leaf from taking a huge step
        early_stopping=False,
        **({"loss": "absolute_error"} if trees.is_absolute else {}),
    )


def _lightgbm(trees: _Trees, is_classification: bool) -> Any:
    library = _extra("lightgbm")
    return (library.LGBMClassifier if is_classification else library.LGBMRegressor)(
        n_estimators=2 * trees.stages,
        learning_rate=trees.rate / 2,
        num_leaves=trees.leaves,
        min_child_samples=trees.rows_per_leaf,
        colsample_bytree=2 * trees.share_of_columns,
        feature_fraction_bynode=0.5,
        reg_lambda=1.0,
        objective="l1" if trees.is_absolute else None,
        n_jobs=1,
        force_col_wise=True,  # else it chooses by timing both ways
        verbose=-1,
    )


def _xgboost(trees: _Trees, is_classification: bool) -> Any:
    library = _extra("xgboost")
    model = (library.XGBClassifier if is_classification else library.XGBRegressor)(
        n_estimators=2 * trees.stages,
        learning_rate=trees.rate / 2,
        max_leaves=trees.leaves,
        max_depth=0,
        grow_policy="lossguide",
        min_child_weight=trees.rows_per_leaf / (10 if is_classification else 1),
        colsample_bynode=trees.share_of_columns,
        n_jobs=1,
        **({"objective": "reg:absoluteerror"} if trees.is_absolute else {}),
    )
    return NumberedClasses(model) if is_classification else model


def _extra(name: str) -> Any:
    try:
        return import_module(name)
    except (ImportError, OSError) as error:  # OSError: its wheel lacks the system's OpenMP
        raise Refusal(f"{name} cannot be imported ({error}). Install it with pip.") from None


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
        ModelKind("additive", _additive, most_rows=200_000),
        ModelKind("screened", _screened),
        ModelKind("text", _text),
        ModelKind("kernel", _kernel, most_rows=200_000),
        ModelKind("mlp", _mlp),
        ModelKind("knn", _knn, most_rows=50_000, trusted=_NEIGHBOUR_INDEX),
        ModelKind("svm", _svm, most_rows=15_000),
        ModelKind("forest", _forest, trusted=(_TREE,)),
        ModelKind(
            "boosting",
            partial(_boosted, name="gradient boosting", make=_histogram_boosting),
            trusted=(_BOOSTED_TREE,),
        ),
        ModelKind("lightgbm", partial(_boosted, name="LightGBM", make=_lightgbm), is_extra=True),
        ModelKind("xgboost", partial(_boosted, name="XGBoost", make=_xgboost), is_extra=True),
    )
}
