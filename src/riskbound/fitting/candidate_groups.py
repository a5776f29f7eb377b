"""Take candidates apart into steps, and group those that can share work."""

import hashlib
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import cloudpickle
import numpy as np
from sklearn import get_config
from sklearn.pipeline import Pipeline

from riskbound.fitting.data import Data, is_pairwise
from riskbound.fitting.inner_folds import takes_groups
from riskbound.fitting.paths import PATHS, find_path
from riskbound.fitting.paths.shared_path import SharedPath
from riskbound.fitting.rows import count_rows
from riskbound.fitting.scoring import sees_only_responses
from riskbound.fitting.sklearn_private import has_callbacks, has_valid_steps

_BARE_PIPELINE = {name: value for name, value in vars(Pipeline([])).items() if name != "steps"}
SCALARS = {str, int, float, bool, type(None), np.int64, np.float64}


@dataclass
class CandidateGroup:
    """Candidates that are fitted in one go.

    Attributes
    ----------
    finals : dict
        Each candidate's last step, by its position. With no chain or path, it is fitted whole.
    transformers : list of estimators
        The steps before that, which the candidates have in common.
    chain : tuple of int
        A number for each transformer. Groups share the common prefix of their chains.
    users : list of int
        How many candidates, in all groups, use each transformer.
    weights : str or None
        The fit parameter that holds the last step's sample weights.
    path : type or None
        The shared path of the last steps.
    """

    finals: dict[int, Any]
    transformers: list[Any] = field(default_factory=list)
    chain: tuple[int, ...] = ()
    users: list[int] = field(default_factory=list)
    weights: str | None = None
    path: type[SharedPath] | None = None


def group_candidates(
    candidates: Sequence[Any], data: Data, scorers: Sequence[Any]
) -> list[CandidateGroup]:
    """Return groups that hold every candidate once, ordered by their transformers."""
    config = get_config()
    may_share = all(map(sees_only_responses, scorers)) and not (
        config["array_api_dispatch"] or (config["enable_metadata_routing"] and data.fit_params)
    )
    is_square = getattr(data.X, "shape", None) in (None, (count_rows(data.X),) * 2)
    may_share = may_share and all(value is not None for value in data.fit_params.values())
    groups: dict[Hashable, CandidateGroup] = {}
    numbers: dict[Hashable, int] = {}
    users: Counter[tuple[int, ...]] = Counter()
    for position, candidate in enumerate(candidates):
        steps = _steps(candidate) if may_share else None
        weights = _weights_name(candidate) if steps and data.fit_params else None
        has_other_params = data.fit_params.keys() - {weights} or (
            data.groups is not None and takes_groups(candidate)
        )
        if steps is None or has_other_params or (is_square and is_pairwise(candidate)):
            groups[position] = CandidateGroup({position: candidate})
            continue
        *transformers, final = steps
        path = find_path(final)
        chain = tuple(
            numbers.setdefault(_identity(step) or object(), len(numbers)) for step in transformers
        )
        users.update(chain[: length + 1] for length in range(len(chain)))
        family = path and _identity(final, path.varied)
        key = (chain, family) if family else position
        new = CandidateGroup({}, transformers, chain, [], weights, path)
        groups.setdefault(key, new).finals[position] = final
    for group in groups.values():
        group.users = [users[group.chain[: length + 1]] for length in range(len(group.chain))]
    order = {path: rank for rank, path in enumerate([*PATHS, None])}
    return sorted(groups.values(), key=lambda group: (group.chain, order[group.path]))


def _identity(estimator: Any, varied: Sequence[str] = ()) -> object:
    """Return a key that is equal only for estimators alike in all but ``varied``, or None."""
    if type(estimator).__module__.startswith("sklearn."):
        fixed = {name: value for name, value in vars(estimator).items() if name not in varied}
        if all(type(value) in SCALARS for value in fixed.values()):
            return type(estimator), repr(fixed)
        estimator = type(estimator), fixed
    try:
        return hashlib.sha256(cloudpickle.dumps(estimator)).digest()
    except Exception:  # An object's own pickling may raise anything.
        return None


def _steps(estimator: Any) -> list[Any] | None:
    """Return the steps that fitting would run, or None unless that is certain."""
    if type(estimator) is not Pipeline:
        is_estimator = hasattr(estimator, "fit") and not isinstance(estimator, type)
        # Callbacks expect to hear of every fit.
        return [estimator] if is_estimator and not has_callbacks(estimator) else None
    settings = dict(vars(estimator), memory=None)
    is_bare = isinstance(settings.pop("steps"), list | tuple) and settings == _BARE_PIPELINE
    if not is_bare or not has_valid_steps(estimator):
        return None
    *leading, last = (step for _, step in estimator.steps)
    parts = [_steps(step) for step in leading if step not in (None, "passthrough")] + [_steps(last)]
    return None if None in parts else [step for part in parts for step in part or ()]


def _weights_name(estimator: Any) -> str:
    """Return the name of the fit parameter that gives the last step its sample weights."""
    if type(estimator) is not Pipeline:
        return "sample_weight"
    name, last = estimator.steps[-1]
    return f"{name}__{_weights_name(last)}"
