"""From what the user asks of ``select`` to candidates by name: the usual kinds, and their own."""

from collections.abc import Mapping
from typing import Any

from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from riskbound._base.refusal import Refusal
from riskbound._base.words import split_names
from riskbound.methods.method import describe_model
from riskbound.models.numbered_classes import NumberedClasses
from riskbound.selection.candidates import estimator_type, split_pipeline
from riskbound.selection.effort import Effort
from riskbound.selection.kinds import TableShape, default_candidates, table_pipeline

_USUAL = "default"
_MOST_LETTERS = 60


def asked_candidates(models: Any, shape: TableShape, effort: Effort) -> dict[str, Pipeline]:
    """Return pipelines for kinds of model, for estimators, or for a dict of them by name."""
    if isinstance(models, Mapping):
        given = [(str(name), each) for name, each in models.items()]
    else:
        several = models if isinstance(models, list | tuple) else [models]
        given = [("", each) for each in several if each is not None]
    names = split_names([each for _, each in given if isinstance(each, str)])
    own = [(name, each) for name, each in given if not isinstance(each, str)]
    found = default_candidates(shape, None, effort) if _USUAL in names or not (names or own) else {}
    if kinds := [name for name in names if name != _USUAL]:
        found |= default_candidates(shape, kinds, effort)
    for name, estimator in own:
        pipeline = _own_pipeline(estimator, shape)
        name = name or describe_model(estimator)
        name = name if len(name) <= _MOST_LETTERS else f"{name[: _MOST_LETTERS - 3]}..."
        found[f"{name} ({len(found) + 1})" if name in found else name] = pipeline
    return found


def _own_pipeline(estimator: Any, shape: TableShape) -> Pipeline:
    """Give it the table as numbers, unless its first step reads columns or text itself."""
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
    transformers, (_, final) = split_pipeline(estimator)
    reads_columns = any(_reads_columns(step) for _, step in transformers[:1])
    if shape.n_classes and type(final).__module__.startswith("xgboost."):
        estimator = NumberedClasses(estimator)
    return Pipeline([("model", estimator)]) if reads_columns else table_pipeline(estimator)


def _reads_columns(step: Any) -> bool:
    if isinstance(step, ColumnTransformer) or not hasattr(step, "__sklearn_tags__"):
        return True
    tags = get_tags(step).input_tags
    return bool(tags.string or tags.categorical)
