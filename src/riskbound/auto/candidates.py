"""From what the user asks of ``select`` to candidates by name: the usual kinds, and their own."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import get_tags

from riskbound._base.refusal import Refusal
from riskbound._base.words import split_names
from riskbound.fitting.inner_folds import final_step
from riskbound.methods.method import describe_model
from riskbound.methods.summary import BLEND
from riskbound.metrics import Metric
from riskbound.models.numbered_classes import NumberedClasses
from riskbound.selection.candidates import estimator_type, is_own, parts_of, split_pipeline
from riskbound.selection.effort import Effort
from riskbound.selection.kinds import TableShape, default_candidates, table_pipeline

_USUAL = "default"
_MOST_LETTERS = 60


def asked_candidates(
    models: Any, shape: TableShape, effort: Effort, metrics: Sequence[Metric]
) -> dict[str, Pipeline]:
    """Return pipelines for kinds of model, for estimators, or for a dict of them by name."""
    names = split_names([each for _, each in _listed(models) if isinstance(each, str)])
    own, found = own_candidates(models, shape), dict[str, Pipeline]()
    if _USUAL in names or not (names or own):
        found = able_candidates(default_candidates(shape, None, effort), metrics)
    if kinds := [name for name in names if name != _USUAL]:
        found |= default_candidates(shape, kinds, effort)
    for name, pipeline in own:
        is_taken = name in found or name == BLEND
        found[f"{name} ({len(found) + 1})" if is_taken else name] = pipeline
    return found


def own_candidates(models: Any, shape: TableShape) -> list[tuple[str, Pipeline]]:
    """Return the user's own estimators, each with a short name."""
    found = []
    for given, estimator in _listed(models):
        if not isinstance(estimator, str):
            pipeline, name = _own_pipeline(estimator, shape), given or describe_model(estimator)
            name = name if len(name) <= _MOST_LETTERS else f"{name[: _MOST_LETTERS - 3]}..."
            found.append((name, pipeline))
    return found


def able_candidates(usual: Mapping[str, Any], metrics: Sequence[Metric]) -> dict[str, Pipeline]:
    """Leave out the usual candidates that give no probabilities, where a metric needs them."""
    able = {name: each for name, each in usual.items() if hasattr(each, "predict_proba")}
    needs_probabilities = any(metric.needs == "probabilities" for metric in metrics)
    return able if needs_probabilities and able else dict(usual)


def is_asked(models: Any) -> bool:
    """Say whether ``models`` names anything."""
    return any(not isinstance(each, str) or each for _, each in _listed(models))


def _listed(models: Any) -> list[tuple[str, Any]]:
    if isinstance(models, Mapping):
        return [(str(name), each) for name, each in models.items()]
    if isinstance(models, set | frozenset):
        models = sorted(models, key=str)
    several = models if isinstance(models, list | tuple | np.ndarray) else [models]
    return [("", each) for each in several if each is not None]


def _own_pipeline(estimator: Any, shape: TableShape) -> Pipeline:
    """Give it the table as numbers, unless it was written for the table's own columns."""
    if isinstance(estimator, type) or not hasattr(estimator, "__sklearn_tags__"):
        raise Refusal(
            "",
            "{models} takes names, and scikit-learn estimators such as Ridge(), not {given!r}.",
            given=estimator,
        )
    wanted = "classifier" if shape.n_classes else "regressor"
    if estimator_type(estimator) != wanted:
        raise Refusal(
            f"This target needs a {wanted}, which {describe_model(estimator)} is not.",
            "Give one, or see {task}.",
        )
    is_for_table = _is_written_for_table(estimator)
    if shape.n_classes and type(final_step(estimator)[1]).__module__.startswith("xgboost."):
        estimator = NumberedClasses(estimator)
    return Pipeline([("model", estimator)]) if is_for_table else table_pipeline(estimator)


def _is_written_for_table(estimator: Any) -> bool:
    """Look in it, and in whatever it wraps, for a step that expects the user's own columns."""
    parts = parts_of(estimator)
    firsts = [step for part in parts for _, step in split_pipeline(part)[0][:1]]
    if any(is_own(step) or isinstance(step, FunctionTransformer) for step in firsts):
        return True
    steps = [part for part in parts if isinstance(part, BaseEstimator)]
    return any(_reads_columns(step) for step in steps if hasattr(step, "transform"))


def _reads_columns(step: Any) -> bool:
    tags = get_tags(step).input_tags
    return isinstance(step, ColumnTransformer) or bool(tags.string or tags.categorical)
