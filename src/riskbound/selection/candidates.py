"""From an estimator and a grid to unfitted, seeded candidates."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from itertools import chain, groupby
from typing import Any

from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import KFold, ParameterGrid, ParameterSampler, StratifiedKFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import TargetEncoder
from sklearn.utils import get_tags

from riskbound._base.assumption import Assumption
from riskbound._base.refusal import Refusal
from riskbound.bounds.checks import check_whole
from riskbound.fitting.candidate_groups import SCALARS
from riskbound.fitting.sklearn_private import has_callbacks, has_requests, legacy_type

RANDOM_DRAWS = 10  # the default of RandomizedSearchCV


@dataclass(frozen=True)
class Space:
    """Unfitted, seeded candidates, one for each dict of ``params``.

    ``is_fixed`` says that there was no grid, and so there is nothing to score.
    """

    candidates: list[Any]
    params: list[dict[str, Any]]
    is_classification: bool
    assumptions: list[Assumption]
    is_fixed: bool = False


def make_space(estimator: Any, param_grid: Any, seed: int, n_iter: int | None = None) -> Space:
    """Return a candidate for each point of the grid, or for ``n_iter`` random ones."""
    params = _settings(param_grid, n_iter, seed)
    candidates = [_seeded(each, seed) for each in _each_configured(estimator, params)]
    kinds = set(map(estimator_type, candidates))
    if kinds not in ({"classifier"}, {"regressor"}):
        raise Refusal("The candidates must be all classifiers or all regressors.")
    assumptions = _stated_assumptions(estimator, params)
    return Space(candidates, params, kinds == {"classifier"}, assumptions, param_grid is None)


def _settings(grid: Any, n_iter: int | None, seed: int) -> list[dict[str, Any]]:
    if grid is None:
        if n_iter is not None:
            raise Refusal("n_iter counts draws from param_grid, and there is none.")
        return [{}]
    grids = [grid] if isinstance(grid, Mapping) else list(grid)
    lists = [each for one in grids if isinstance(one, Mapping) for each in one.values()]
    if n_iter is None and not any(hasattr(each, "rvs") for each in lists):
        return list(ParameterGrid(grids))
    n_iter = check_whole("n_iter", RANDOM_DRAWS if n_iter is None else n_iter)
    return list(ParameterSampler(grids, n_iter, random_state=seed))


def make_candidate(estimator: Any, params: Mapping[str, Any], seed: int) -> Any:
    """Configure a clone, seed whatever was left unseeded, and refuse what has seen data."""
    return _seeded(_configured(estimator, params), seed)


def _configured(estimator: Any, params: Mapping[str, Any]) -> Any:
    candidate = clone(estimator)
    if params and not isinstance(candidate, FrozenEstimator):
        candidate.set_params(**clone(params, safe=False))
    return candidate


def _each_configured(estimator: Any, settings: list[dict[str, Any]]) -> Iterator[Any]:
    """Yield a clone for each setting. Those that differ only in scalars are copies of one.

    ``clone`` and a nested ``set_params`` inspect every part's signature, several times over. That
    takes longer than scoring a candidate on a shared path.
    """

    def frame(params: dict[str, Any]) -> list[tuple[str, int | None]]:
        return [(name, None if type(v) in SCALARS else id(v)) for name, v in params.items()]

    for names, group in groupby(settings, frame):
        first, *others = group
        model = _configured(estimator, first)
        paths = {name: name.rpartition("__") for name, held in names if held is None}
        parts = model.get_params() | {"": model} if others and _copies_as_it_clones(model) else {}
        if not parts or any(owner not in parts for owner, _, _ in paths.values()):
            yield from chain([model], map(partial(_configured, estimator), others))
            continue
        for params in (first, *others):
            candidate, copies = deepcopy((model, [parts[path[0]] for path in paths.values()]))
            for part, (name, (_, _, own_name)) in zip(copies, paths.items(), strict=True):
                part.set_params(**{own_name: params[name]})
            yield candidate


def _copies_as_it_clones(value: Any) -> bool:
    """Say whether nothing inside has its own way to be cloned or set, or is shared by clones."""
    if isinstance(value, _COLLECTIONS):
        return all(map(_copies_as_it_clones, value.values() if isinstance(value, dict) else value))
    if not hasattr(value, "get_params"):
        return not hasattr(value, "__sklearn_clone__")
    return (
        type(value).__module__.startswith("sklearn.")
        and not (isinstance(value, FrozenEstimator) or has_callbacks(value) or has_requests(value))
        and _copies_as_it_clones(vars(value))
    )


def _seeded(candidate: Any, seed: int) -> Any:
    for part in parts_of(candidate):
        if isinstance(part, FrozenEstimator) or any(map(is_learned, vars(part))):
            raise Refusal(
                f"{type(part).__name__} stays fitted when it is cloned, so it may have seen the "
                "certifying rows, and a guarantee could be false. Pass it unfitted; or, for a "
                "model trained on other rows, give its predictions to riskbound.certify."
            )
        if isinstance(part, TargetEncoder) and isinstance(part.cv, int):
            _seed_encoder(part, estimator_type(candidate) == "classifier", seed)
        elif vars(part).get("random_state", seed) is None:
            part.random_state = seed
    return candidate


def _seed_encoder(encoder: TargetEncoder, is_classification: bool, seed: int) -> None:
    """Seed the folds that it would make. Where ``random_state`` is deprecated, hand them to it."""
    if not getattr(encoder, "shuffle", True):
        return
    if (given := getattr(encoder, "random_state", "deprecated")) is None:
        encoder.random_state = seed
    elif given == "deprecated":
        stratify = is_classification and encoder.target_type != "continuous"
        folds = StratifiedKFold if stratify else KFold
        encoder.cv = folds(encoder.cv, shuffle=True, random_state=seed)


def estimator_type(candidate: Any) -> str | None:
    """Return ``"classifier"``, ``"regressor"`` or whatever else the candidate's tags say."""
    if isinstance(candidate, Pipeline):  # its own tags copy every step's, which is slow over a grid
        with suppress(AttributeError, IndexError, TypeError):
            return estimator_type(candidate.steps[-1][1])
    kind: str | None = get_tags(candidate).estimator_type
    return kind or legacy_type(candidate)


def split_pipeline(estimator: Any) -> tuple[list[tuple[str, Any]], tuple[str, Any]]:
    """Return the named transformers, through nested pipelines, and the named final estimator."""
    transformers: list[tuple[str, Any]] = []
    name = "model"
    while isinstance(estimator, Pipeline):
        transformers += [step for step in estimator.steps[:-1] if hasattr(step[1], "transform")]
        name, estimator = estimator.steps[-1]
    names = [step_name for step_name, _ in transformers] + [name]
    if len(set(names)) < len(names):  # nested pipelines may reuse a name
        transformers = [(f"{n}-{i}", step) for i, (n, step) in enumerate(transformers)]
    return transformers, (name, estimator)


def _stated_assumptions(*settings: Any) -> list[Assumption]:
    """Collect the ``certificate_assumptions`` of estimators that hold knowledge from elsewhere."""
    parts = parts_of(settings)
    stated = (text for part in parts for text in getattr(type(part), _STATED, ()))
    return list(dict.fromkeys(stated))


_STATED = "certificate_assumptions"
_LIBRARIES = ("sklearn", "riskbound", "imblearn", "lightgbm", "xgboost")
_COLLECTIONS = (list, tuple, dict)


def is_learned(attribute: str) -> bool:
    """Say whether an attribute is named as scikit-learn names what a fit sets."""
    return attribute.endswith("_") and not attribute.startswith("_")


def is_own(estimator: Any) -> bool:
    """Say whether its class comes from none of the libraries whose habits are known."""
    return type(estimator).__module__.partition(".")[0] not in _LIBRARIES


def parts_of(value: Any) -> list[Any]:
    """Return every estimator and splitter inside ``value``, itself included."""
    found, waiting, seen = [], [value], set[int]()
    while waiting:
        value = waiting.pop()
        if isinstance(value, _COLLECTIONS):
            waiting += reversed(value.values() if isinstance(value, dict) else value)
        elif hasattr(value, "get_n_splits"):
            if getattr(value, "shuffle", True):
                found.append(value)
        elif hasattr(value, "get_params") and not isinstance(value, type) and id(value) not in seen:
            found.append(value)
            seen.add(id(value))
            if not hasattr(type(value), _STATED):  # its pretrained members are a stated assumption
                waiting.append(getattr(value, "__dict__", {}))  # far quicker than get_params
    return found
