"""Grow a forest or a bagged ensemble so that each member is independent of its out-of-bag rows.

scikit-learn fits each member on all rows, with zero weight for those left out. They can still
reach it, through ``gamma="scale"`` or class weights. Here a member is handed its own rows only.
"""

from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import (
    BaggingClassifier,
    BaggingRegressor,
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.tree import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ExtraTreeClassifier,
    ExtraTreeRegressor,
)
from sklearn.utils import check_random_state, get_tags
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import has_fit_parameter

from riskbound._base.inputs import Rows
from riskbound._base.refusal import Refusal
from riskbound.fitting.rows import take_rows
from riskbound.models.column_subset import ColumnSubset
from riskbound.selection.row_wise import check_steps_row_wise

FORESTS = {
    RandomForestClassifier: DecisionTreeClassifier,
    RandomForestRegressor: DecisionTreeRegressor,
    ExtraTreesClassifier: ExtraTreeClassifier,
    ExtraTreesRegressor: ExtraTreeRegressor,
}
BAGGING = {BaggingClassifier: DecisionTreeClassifier, BaggingRegressor: DecisionTreeRegressor}
ENSEMBLES = FORESTS | BAGGING


def check_ensemble(ensemble: Any, n_rows: int, *, out_of_bag: bool) -> None:
    """Raise ValueError unless the members can be grown apart, and if asked, leave rows out."""
    name = type(ensemble).__name__
    if not isinstance(ensemble.n_estimators, Integral) or ensemble.n_estimators < 1:
        raise Refusal(f"n_estimators must be a positive count, not {ensemble.n_estimators!r}.")
    if getattr(ensemble, "class_weight", None) == "balanced":
        raise Refusal(
            f"{name}(class_weight='balanced') weighs classes by all rows, so every tree depends on "
            "its out-of-bag rows. Use class_weight='balanced_subsample' or fixed weights, or "
            "certify it with HoldOut."
        )
    if get_tags(_template(ensemble)).input_tags.pairwise:
        raise Refusal(
            "A precomputed kernel or distance describes each row by all the others, so no member "
            "can be kept from its out-of-bag rows. Pass the features, or use HoldOut."
        )
    n_drawn = _how_many(ensemble, "max_samples", n_rows)
    if out_of_bag and not ensemble.bootstrap and (type(ensemble) in FORESTS or n_drawn == n_rows):
        raise Refusal(
            f"With bootstrap=False, every member of {name} learns from all rows and none is left "
            "to certify it. Set bootstrap=True, or use HoldOut."
        )


def grow(ensemble: Any, X: Any, y: NDArray[Any]) -> tuple[list[Any], NDArray[np.bool_]]:
    """Fit the ensemble's members, and mark for each the rows that it never saw.

    The draws depend on the seed and the table's shape alone.
    """
    random, n_rows = check_random_state(ensemble.random_state), len(y)
    n_drawn = _how_many(ensemble, "max_samples", n_rows)
    template, class_weight = _template(ensemble), getattr(ensemble, "class_weight", None)
    if class_weight not in (None, "balanced_subsample"):
        compute_sample_weight(class_weight, y)  # refuses weights for classes that do not exist
    seeded = [name for name in template.get_params() if name.split("__")[-1] == "random_state"]
    out_of_bag, jobs = np.ones((ensemble.n_estimators, n_rows), dtype=bool), []
    for unseen in out_of_bag:
        member = clone(template).set_params(**{name: random.randint(2**31 - 1) for name in seeded})
        if type(ensemble) in BAGGING:
            member = _on_some_columns(member, ensemble, X, random)
        drawn = random.choice(n_rows, n_drawn, replace=ensemble.bootstrap)
        unseen[drawn] = False
        jobs.append(delayed(_fit_member)(member, X, y, drawn, class_weight))
    members = Parallel(n_jobs=ensemble.n_jobs, prefer="threads")(jobs)
    for member, unseen in zip(members, out_of_bag, strict=True):
        if isinstance(member, Pipeline):
            check_steps_row_wise(member, X, np.flatnonzero(~unseen))
            break  # the others have the same steps
    return members, out_of_bag


def _template(ensemble: Any) -> Any:
    """Return the unfitted member, with the ensemble's settings."""
    tree = ENSEMBLES[type(ensemble)]()
    if type(ensemble) in BAGGING:
        return tree if ensemble.estimator is None else ensemble.estimator
    settings = ensemble.get_params(deep=False)
    shared = (tree.get_params().keys() & settings.keys()) - {"class_weight", "random_state"}
    return tree.set_params(**{name: settings[name] for name in shared})


def _on_some_columns(member: Any, ensemble: Any, X: Any, random: np.random.RandomState) -> Any:
    takes_all = isinstance(ensemble.max_features, float) and ensemble.max_features == 1
    if takes_all and not ensemble.bootstrap_features:
        return member
    n_columns = np.shape(X)[1]
    n_drawn = _how_many(ensemble, "max_features", n_columns)
    columns = np.unique(random.choice(n_columns, n_drawn, replace=ensemble.bootstrap_features))
    return make_pipeline(ColumnSubset(columns.tolist()), member)


def _fit_member(member: Any, X: Any, y: NDArray[Any], drawn: Rows, class_weight: Any) -> Any:
    labels = y[drawn]
    if is_classifier(member) and (labels == labels[0]).all():  # which many classifiers refuse
        return DummyClassifier().fit(take_rows(X, drawn), labels)
    if not has_fit_parameter(member, "sample_weight"):
        return member.fit(take_rows(X, drawn), labels)
    weights = np.ones(len(drawn))
    if class_weight == "balanced_subsample":
        weights = compute_sample_weight("balanced", labels)
    elif class_weight is not None:
        weights = np.array([class_weight.get(label, 1.0) for label in labels.tolist()])
    rows, copy_of = np.unique(drawn, return_inverse=True)
    return member.fit(take_rows(X, rows), y[rows], sample_weight=np.bincount(copy_of, weights))


def _how_many(ensemble: Any, parameter: str, total: int) -> int:
    size = getattr(ensemble, parameter)
    if size is None:
        return total
    if isinstance(size, Integral) and 1 <= int(size) <= total:
        return int(size)
    if isinstance(size, Real) and 0 < float(size) <= 1:
        return max(1, int(float(size) * total))
    raise Refusal(
        f"{parameter} must be a share in (0, 1] or a count from 1 to {total:,}, not {size!r}."
    )
