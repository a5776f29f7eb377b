"""Another library's searcher as the estimator: its winner, and its results in our columns."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import PredefinedSplit, TimeSeriesSplit
from sklearn.pipeline import Pipeline

from riskbound._base.refusal import Refusal
from riskbound.fitting.inner_folds import final_step, is_automl
from riskbound.fitting.sklearn_private import is_search_cv
from riskbound.selection.cv_results import param_columns, rank, selecting_name


def searcher_in(estimator: Any) -> Any:
    """Return the searcher that ``estimator`` is, or ends in; or None."""
    final = final_step(estimator)[1]
    has_space = any(hasattr(final, name) for name in ("param_distributions", "param_grid"))
    is_like_ours = has_space and hasattr(final, "estimator") and hasattr(final, "refit")
    return final if is_search_cv(final) or is_like_ours or is_automl(final) else None


def searched_model(estimator: Any) -> Any:
    """Return the estimator that a searcher tunes, which says what its winner can do."""
    return getattr(searcher_in(estimator), "estimator", estimator)


def inner_splitter(estimator: Any) -> Any:
    """Return the ``cv`` of the searcher in ``estimator``, if there is one."""
    searcher = searcher_in(estimator)
    if not is_automl(searcher):
        return getattr(searcher, "cv", None)
    kind = searcher.get_params()["split_type"]
    return TimeSeriesSplit() if kind == "time" else None if isinstance(kind, str) else kind


def check_searcher(estimator: Any, fit_params: Mapping[str, Any]) -> None:
    """Refuse a searcher whose settings do not suit a search on the learning rows alone."""
    if (searcher := searcher_in(estimator)) is None:
        return
    name, cv = type(searcher).__name__, inner_splitter(searcher)
    if not getattr(searcher, "refit", True):
        raise Refusal(f"{name} has refit=False, so it leaves no model to certify. Turn refit on.")
    if isinstance(cv, PredefinedSplit) or (hasattr(cv, "__iter__") and not hasattr(cv, "split")):
        raise Refusal(
            f"The cv of {name} lists rows by position, but it is given only the learning rows. "
            "Give it a splitter; or give CertifiedSearch the model, the grid and that cv."
        )
    task = fit_params.get(f"{final_step(estimator)[0]}task")
    if is_automl(searcher) and task not in (None, searcher.get_params()["task"]):
        raise Refusal(f"Give the task to the constructor, as in {name}(task={task!r}).")


def winner_of(model: Any) -> Any:
    """Return a fitted model, with its searcher's winner in the searcher's place."""
    if (searcher := searcher_in(model)) is None or is_automl(searcher):
        return model  # FLAML's winner does not work without its own preprocessing
    return _ending_in(model, winner_of(searcher.best_estimator_))


def unfitted(winner: Any) -> Any:
    """Return an estimator that fits what :func:`winner_of` returned, without searching again."""
    final = final_step(winner)[1]
    if not is_automl(final):
        return clone(winner)
    settled = {
        "estimator_list": [final.best_estimator],
        "starting_points": {final.best_estimator: final.best_config},
        "max_iter": 1,
    }
    return clone(_ending_in(winner, type(final)(**final.get_params() | settled)))


def _ending_in(model: Any, final: Any) -> Any:
    if not isinstance(model, Pipeline):
        return final
    model, (name, last) = copy(model), model.steps[-1]
    model.steps = [*model.steps[:-1], (name, _ending_in(last, final))]
    return model


@dataclass(frozen=True)
class SearcherResults:
    """What a fitted searcher tried, as the columns of ``cv_results_``, and which row won."""

    columns: dict[str, Any]
    best_index: int
    score_name: str

    @classmethod
    def of(cls, searcher: Any) -> "SearcherResults":
        if is_automl(searcher):
            columns, best = _best_of_each_learner(searcher)
        else:
            columns, best = dict(searcher.cv_results_), int(searcher.best_index_)
        if "params" not in columns:  # Optuna's
            columns = {key: np.asarray(values) for key, values in columns.items()}
            columns |= param_columns([trial.params for trial in searcher.trials_])
        name = selecting_name(columns, getattr(searcher, "refit", True))
        columns.setdefault(f"rank_test_{name}", rank(columns[f"mean_test_{name}"]))
        columns.setdefault("failure", [None] * len(columns["params"]))
        return cls(columns, best, name)

    @property
    def best_params(self) -> dict[str, Any]:
        return dict(self.columns["params"][self.best_index])


def _best_of_each_learner(automl: Any) -> tuple[dict[str, Any], int]:
    configs = {name: each for name, each in automl.best_config_per_estimator.items() if each}
    configs[automl.best_estimator] = automl.best_config
    columns = param_columns([{"learner": name, **config} for name, config in configs.items()])
    losses = np.array([automl.best_loss_per_estimator[name] for name in configs], dtype=float)
    return columns | {"mean_test_score": -losses}, list(configs).index(automl.best_estimator)
