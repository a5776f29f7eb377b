"""The candidates of each kind but boosted trees, and the effort at which each is worth trying."""

from typing import Any

from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.feature_selection import SelectKBest, f_classif, f_regression
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC, SVR

from riskbound.models.kernel import KernelClassifier, KernelRegressor
from riskbound.models.mixtures import MixtureClassifier
from riskbound.models.network import NetworkClassifier, NetworkRegressor
from riskbound.models.ramps import Ramps
from riskbound.models.rank_scaler import RankScaler
from riskbound.models.text import TfidfEncoder
from riskbound.selection.kinds.boosted import Boosting, histogram_boosting
from riskbound.selection.kinds.offer import (
    MANY_CLASSES,
    MANY_COLUMNS,
    MANY_ROWS,
    NORMAL,
    QUICK,
    THOROUGH,
    VERY_MANY_CLASSES,
    VERY_MANY_ROWS,
    Offer,
    Offers,
    TableShape,
    logistic,
    normal_if,
    on_log_scale,
    standardised,
    table_pipeline,
)

_MOST_ROWS_PER_TREE = 50_000
_MOST_ROWS_TIMES_CLASSES = 2_000_000  # each node holds a number for each class: about 1 GB in all


def _on_ranks(model: Any, *between: Any) -> Pipeline:
    return table_pipeline(model, between=[RankScaler(), *between])


def linear(shape: TableShape) -> Offers:
    """Offer logistic or ridge regression."""
    for C in (0.03, 0.3, 10):
        if shape.n_classes:
            name, model = f"logistic regression, C={C}", logistic(C, max_iter=200)
        else:
            name, model = f"ridge, alpha={1 / C:.2g}", Ridge(float(f"{1 / C:.2g}"))
        is_long = shape.n_rows >= MANY_ROWS  # where the penalty hardly matters
        yield Offer(name, table_pipeline(model), QUICK if C == 0.3 else normal_if(not is_long))


def additive(shape: TableShape) -> Offers:
    """Offer a sum of curves, one for each column."""
    effort = normal_if(shape.n_columns <= 200 and shape.n_rows < MANY_ROWS)
    if shape.n_classes:
        model = logistic(0.3, max_iter=200, tol=1e-3)
        yield Offer("additive model", _on_ranks(model, Ramps()), effort)
    else:
        yield Offer("additive model", _on_ranks(Ridge(3), Ramps()), effort)
        model = on_log_scale(Ridge(3))
        yield Offer("additive model, log target", _on_ranks(model, Ramps()), effort)


def screened(shape: TableShape) -> Offers:
    """Offer models of the columns that do best alone, since in a wide table few may matter."""
    test = f_classif if shape.n_classes else f_regression
    effort = normal_if(shape.n_columns >= shape.n_rows / 10)
    for k in (10, 60) if shape.n_columns >= 150 else ():
        model = logistic(3 / k, max_iter=200) if shape.n_classes else Ridge(k / 3)
        pipeline = table_pipeline(model, between=[SelectKBest(test, k=k)])
        yield Offer(f"linear model of {k} columns", pipeline, effort)
    if shape.n_columns >= MANY_COLUMNS:
        model = histogram_boosting(Boosting(60, 0.12, 6, 5, 0.3), shape.n_classes > 0)
        pipeline = table_pipeline(model, between=[SelectKBest(test, k=200)])
        effort = normal_if(shape.n_classes <= MANY_CLASSES)
        yield Offer("gradient boosting on 200 columns", pipeline, effort)


def text(shape: TableShape) -> Offers:
    """Offer linear models of the terms in free text."""

    def on_terms(model: Any, **options: bool) -> Pipeline:
        return Pipeline([("columns", TfidfEncoder(**options)), ("model", model)])

    if shape.has_text and shape.n_classes:
        yield Offer("logistic regression on TF-IDF", on_terms(logistic(20, tol=1e-3)), QUICK)
        yield Offer("naive Bayes on TF-IDF", on_terms(MultinomialNB(alpha=0.03), text_only=True))
    elif shape.has_text:
        for alpha, effort in ((1, QUICK), (0.2, NORMAL)):
            yield Offer(f"ridge on TF-IDF, alpha={alpha}", on_terms(Ridge(alpha)), effort)


def kernel(shape: TableShape) -> Offers:
    """Offer kernel ridge regression. Small penalties on unranked columns suit little noise."""
    return (_kernel_classifiers if shape.n_classes else _kernel_regressors)(shape)


def _kernel_classifiers(shape: TableShape) -> Offers:
    model, is_binary = KernelClassifier, shape.n_classes == 2
    if_short, usual = normal_if(shape.n_rows < MANY_ROWS), normal_if(shape.n_rows < VERY_MANY_ROWS)
    first = QUICK if shape.n_rows < MANY_ROWS else THOROUGH if is_binary else usual
    yield Offer("kernel ridge", _on_ranks(model(0.1)), first)
    yield Offer("kernel ridge, smooth", _on_ranks(model(0.01, smooth=True)), usual)
    yield Offer("kernel ridge, penalised", _on_ranks(model(0.4, n_rounds=1)), THOROUGH)
    yield Offer("kernel ridge, unranked", table_pipeline(model(0.003, smooth=True)), if_short)
    effort = normal_if(shape.n_rows < (2 * MANY_ROWS if is_binary else VERY_MANY_ROWS))
    yield Offer("kernel ridge, plain distance", _on_ranks(model(0.01, n_rounds=0)), effort)
    plain = table_pipeline(model(0.001, smooth=True, n_rounds=0))
    yield Offer("kernel ridge, unranked, plain distance", plain, if_short if is_binary else usual)


def _kernel_regressors(shape: TableShape) -> Offers:
    model, is_short = KernelRegressor, shape.n_rows < MANY_ROWS
    if_short, usual = normal_if(is_short), normal_if(shape.n_rows < VERY_MANY_ROWS)
    # Aiming at the median takes three solutions, so it is for short tables.
    rough, smooth = model(0.1), model(0.01, smooth=True, absolute=is_short)
    unranked = model(0.0003, smooth=True, absolute=is_short)
    blocks = model(0.015, n_rounds=1, city_block=True, absolute=is_short)
    yield Offer("kernel ridge", _on_ranks(rough), THOROUGH if is_short else usual)
    yield Offer("kernel ridge, smooth", _on_ranks(smooth), QUICK if is_short else THOROUGH)
    yield Offer("kernel ridge, penalised", _on_ranks(model(0.4, n_rounds=1)), THOROUGH)
    yield Offer("kernel ridge, unranked", table_pipeline(unranked), if_short)
    yield Offer("kernel ridge, smooth, log target", _on_ranks(on_log_scale(smooth)), usual)
    yield Offer("kernel ridge, city block, log target", _on_ranks(on_log_scale(blocks)), if_short)
    yield Offer("kernel ridge, log target", _on_ranks(on_log_scale(rough)), THOROUGH)


def mixture(shape: TableShape) -> Offers:
    """Offer a mixture of Gaussians for each class, which suits correlated measurements.

    It gains little from more rows. So where candidates are compared on a sample of a long table,
    it can push out a model that would have been better.
    """
    if shape.n_classes:
        is_small = shape.n_columns <= 64 and shape.n_rows < 3 * MANY_ROWS
        effort = normal_if(is_small and shape.n_classes <= VERY_MANY_CLASSES)
        yield Offer("Gaussian mixtures", _on_ranks(MixtureClassifier()), effort)


def mlp(shape: TableShape) -> Offers:
    """Offer neural networks, which pay on long tables."""
    model = NetworkClassifier if shape.n_classes else NetworkRegressor
    effort = normal_if(shape.n_rows >= MANY_ROWS and shape.n_columns < MANY_COLUMNS)
    yield Offer("neural network", _on_ranks(model()), effort)
    if shape.n_rows >= MANY_ROWS:
        yield Offer("neural network, wide", table_pipeline(model((256, 128), 6_000_000)), THOROUGH)


def knn(shape: TableShape) -> Offers:
    """Offer nearest neighbours."""
    model = KNeighborsClassifier if shape.n_classes else KNeighborsRegressor
    for k in (1, 5, 15):
        if k == 1 or k <= shape.n_rows / 5:
            pipeline = table_pipeline(model(k, weights="distance"))
            yield Offer(f"nearest neighbours, k={k}", pipeline, THOROUGH)


def svm(shape: TableShape) -> Offers:
    """Offer RBF support vector machines, which fit one model for each pair of classes."""
    for narrowness, costs in ((0.25, (1, 10)), (1, (1, 10)), (4, (10,))):
        gamma = float(f"{narrowness / shape.n_columns:.2g}")
        for C in costs:
            model = standardised((SVC if shape.n_classes else SVR)(C=C, gamma=gamma))
            is_usual = (narrowness, C) == (1, 10) and shape.n_rows < MANY_ROWS / 2
            effort = normal_if(is_usual and 0 < shape.n_classes <= VERY_MANY_CLASSES)
            yield Offer(f"SVM, C={C}, gamma={gamma}", table_pipeline(model), effort)


def forest(shape: TableShape) -> Offers:
    """Offer extra trees and a random forest."""
    options: dict[str, Any] = {}
    most = _MOST_ROWS_PER_TREE
    if shape.n_classes > VERY_MANY_CLASSES:
        most = _MOST_ROWS_TIMES_CLASSES // shape.n_classes
    if shape.n_rows > most:  # keeps the time and the saved model bounded
        options = {"bootstrap": True, "max_samples": most / shape.n_rows}
    if shape.n_classes:
        random, extra = RandomForestClassifier(**options), ExtraTreesClassifier(60, **options)
    else:
        options["min_samples_leaf"] = min(1 + shape.n_rows // 3_000, 5)
        random = RandomForestRegressor(max_features=0.33, **options)
        share = min(0.7, 20 / shape.n_columns)
        extra = ExtraTreesRegressor(50, max_features=share, **options)
    is_wanted = shape.n_rows < 2 * MANY_ROWS or shape.n_classes > MANY_CLASSES
    yield Offer("extra trees", table_pipeline(standardised(extra)), normal_if(is_wanted))
    yield Offer("random forest", table_pipeline(standardised(random)), THOROUGH)
