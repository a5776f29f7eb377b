"""Estimators that split their own training rows, as searchers do, and so must know the groups."""

from inspect import signature
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object

from riskbound._base.refusal import Refusal
from riskbound.fitting.sklearn_private import is_routing, is_search_cv


def final_step(estimator: Any) -> tuple[str, Any]:
    """Return the prefix of the last step's parameters, and that step, through nested pipelines."""
    prefix = ""
    while isinstance(estimator, Pipeline) and estimator.steps:
        name, estimator = estimator.steps[-1]
        prefix += f"{name}__"
    return prefix, estimator


def is_automl(estimator: Any) -> bool:
    """Say whether ``estimator`` is FLAML's, which follows few of scikit-learn's conventions."""
    return hasattr(type(estimator), "best_config_per_estimator")


def takes_groups(estimator: Any) -> bool:
    """Say whether the last step is a searcher, or names ``groups`` in its ``fit``."""
    final = final_step(estimator)[1]
    if any(hasattr(step, "fit_resample") for _, step in getattr(estimator, "steps", ())):
        return False  # the rows that reach the last step are no longer those of the groups
    fit = getattr(final, "fit", None)
    return is_search_cv(final) or (fit is not None and "groups" in signature(fit).parameters)


def follow_groups(model: Any, groups: NDArray[Any]) -> dict[str, Any]:
    """Make an unfitted model's default folds keep groups whole, and return its fit parameters."""
    if not takes_groups(model):
        return {}
    prefix, final = final_step(model)
    if is_automl(final):
        is_default = final.get_params()["split_type"] == "auto"
        return {f"{prefix}groups": groups} | (
            {f"{prefix}split_type": "group"} if is_default else {}
        )
    n_groups, cv = len(np.unique(groups)), getattr(final, "cv", False)
    if cv is None or (isinstance(cv, Integral) and cv):
        if n_groups == len(groups):
            return {}
        final.cv = GroupKFold(min(int(cv or 5), n_groups))
    if is_routing():
        is_wanted = get_routing_for_object(model).consumes("fit", ["groups"])
        return {"groups": groups} if is_wanted else {}
    return {f"{prefix}groups": groups}


def refuse_used_study(model: Any) -> None:
    """Refuse an Optuna study that has results: they may come from the rows that certify."""
    study = getattr(final_step(model)[1], "study", None)
    if any(trial.state.is_finished() for trial in getattr(study, "trials", ())):
        raise Refusal(
            "The study already has finished trials, which may have been scored on the certifying "
            "rows. Give a new study, or none. A stored study serves only one fit."
        )
