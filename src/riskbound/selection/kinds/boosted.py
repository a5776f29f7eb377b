"""Boosted trees, with the same settings in scikit-learn, LightGBM and XGBoost."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any

from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
)

from riskbound._base.refusal import Refusal
from riskbound.models.numbered_classes import NumberedClasses
from riskbound.selection.effort import Effort
from riskbound.selection.kinds.offer import (
    FEW_ROWS,
    MANY_CLASSES,
    MANY_COLUMNS,
    MANY_ROWS,
    NORMAL,
    QUICK,
    THOROUGH,
    VERY_MANY_ROWS,
    Offer,
    Offers,
    TableShape,
    normal_if,
    on_log_scale,
    standardised,
    table_pipeline,
)


@dataclass(frozen=True)
class Boosting:
    """The settings that every library of boosted trees shares."""

    stages: int
    rate: float
    leaves: int
    rows_per_leaf: int
    share_of_columns: float
    is_absolute: bool = False


def boosted_trees(shape: TableShape, name: str, make: Callable[[Boosting, bool], Any]) -> Offers:
    """Offer trees of several shapes, each made by ``make``."""
    n_rows, share = shape.n_rows, 0.35 if shape.n_columns > 8 else 0.5
    if n_rows < FEW_ROWS:
        usual, shallow = Boosting(50, 0.15, 12, 5, share), Boosting(50, 0.15, 4, 5, 0.5)
    elif n_rows < MANY_ROWS / 2 or (shape.n_classes > 2 and n_rows < VERY_MANY_ROWS):
        usual, shallow = Boosting(90, 0.1, 22, 10, share), Boosting(70, 0.12, 6, 10, 0.5)
    elif n_rows < VERY_MANY_ROWS:
        usual, shallow = Boosting(150, 0.08, 40, 8, share), Boosting(220, 0.13, 9, 4, share)
    else:
        usual, shallow = Boosting(200, 0.12, 63, 20, 0.5), Boosting(300, 0.15, 12, 20, 0.5)
    slow = replace(usual, stages=4 * usual.stages, rate=usual.rate / 2.5)
    # Each class needs trees of its own, and each column a histogram in every leaf.
    is_affordable = shape.n_classes <= MANY_CLASSES and shape.n_columns < MANY_COLUMNS

    def offer(variant: str, trees: Boosting, effort: Effort, is_log: bool = False) -> Offer:
        model = make(trees, shape.n_classes > 0)
        pipeline = table_pipeline((on_log_scale if is_log else standardised)(model))
        return Offer(name + variant, pipeline, effort if is_affordable else THOROUGH)

    yield offer("", usual, QUICK)
    yield offer(
        ", shallow",
        shallow,
        normal_if(shape.n_classes == 2 and FEW_ROWS <= n_rows < VERY_MANY_ROWS),
    )
    if is_affordable:
        yield offer(", slow", slow, THOROUGH)
    if not shape.n_classes:
        yield offer(", log target", usual, normal_if(n_rows >= FEW_ROWS), is_log=True)
        # It finds a median in every leaf, which is slow.
        median = replace(usual, leaves=usual.leaves // 2, is_absolute=True)
        yield offer(", absolute error", median, NORMAL)


def histogram_boosting(trees: Boosting, is_classification: bool) -> Any:
    """Return scikit-learn's."""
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


def lightgbm(trees: Boosting, is_classification: bool) -> Any:
    """Return LightGBM's, which can afford twice the stages."""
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


def xgboost(trees: Boosting, is_classification: bool) -> Any:
    """Return XGBoost's, grown leaf by leaf as the others are."""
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
