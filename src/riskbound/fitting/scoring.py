"""Scorers, how they apply to a model or to its responses, and the table of their scores."""

import math
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from inspect import signature
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.linear_model import Ridge
from sklearn.metrics import check_scoring, get_scorer
from sklearn.pipeline import Pipeline

from riskbound._base.inputs import Rows, Vector
from riskbound.fitting.data import Data, are_labels
from riskbound.fitting.rows import take_rows
from riskbound.fitting.sklearn_private import accepts_weights, is_routing, response_methods


@dataclass(frozen=True)
class PredictionScorer:
    """A scorer that needs only the output of ``predict``.

    Parameters
    ----------
    function : callable
        ``function(y_true, y_pred, rows)`` returns a score, higher being better; ``rows``
        are the positions of the scored rows in the data. It must be picklable.
    """

    function: Callable[[Any, Any, Rows], float]

    def __call__(self, model: Any, X: Any, y_true: Any) -> float:
        return self.function(np.asarray(y_true), model.predict(X), np.arange(len(y_true)))


@dataclass(frozen=True)
class ResponseScorer:
    """A scorer that needs only ``classes_`` and probabilities, or else decision values.

    Parameters
    ----------
    function : callable
        ``function(model, X, y_true)`` returns a score, higher being better. The model may be a
        stand-in that has only the first of ``predict_proba`` and ``decision_function``.
    """

    function: Callable[[Any, Any, Any], float]

    def __call__(self, model: Any, X: Any, y_true: Any) -> float:
        return self.function(model, X, y_true)


@dataclass(frozen=True)
class RoutedScorer:
    """A scorer, with the metadata that it asked for. What has an entry for each row is sliced."""

    scorer: Any
    params: Mapping[str, Any]


Score = float | dict[str, float] | Vector
"""A scorer may return several scores by name; one of ours, the outputs themselves."""


class SplitScore(NamedTuple):
    """One candidate's result on one test set."""

    score: Score
    fit_time: float
    score_time: float
    fell_back: bool = False
    error: str | None = None


SplitScores = list[dict[int, SplitScore]]
"""For each test set, the results by the candidate's position."""


@dataclass(frozen=True, eq=False)
class Scores:
    """The results of scoring candidates on splits.

    Attributes
    ----------
    test : ndarray of shape (n_candidates, n_splits)
        Higher is better; NaN where fitting or scoring failed.
    fit_time, score_time : ndarray of shape (n_candidates, n_splits)
        Seconds. Shared work is divided equally among the candidates that used it.
    errors : list of str or None
        Each candidate's first failure, as ``"ExceptionType: message"``.
    n_fallbacks : int
        How many scores came from a plain fit because shared work failed or did not suit the rows.
        They are right, but took longer.
    named : dict of str to ndarray
        If the scorer returns a dict, a table like ``test`` for each key. ``test`` is the first.
    """

    test: NDArray[np.float64]
    fit_time: NDArray[np.float64]
    score_time: NDArray[np.float64]
    errors: list[str | None]
    n_fallbacks: int = 0
    named: dict[str, NDArray[np.float64]] = field(default_factory=dict)

    @classmethod
    def gather(cls, columns: SplitScores, n_candidates: int) -> "Scores":
        """Make the table from the results on each split."""
        rows = [[column[position] for column in columns] for position in range(n_candidates)]
        shape, results = (n_candidates, len(columns)), [result for row in rows for result in row]
        numbers = np.array([result[1:4] for result in results], dtype=float)
        fit_time, score_time, fell_back = numbers.reshape(*shape, 3).transpose(2, 0, 1).copy()
        scores = [result.score for result in results]
        named = {
            name: np.reshape([_entry(score, name) for score in scores], shape)
            for name in dict.fromkeys(k for each in scores if isinstance(each, dict) for k in each)
        }
        test = next(iter(named.values())) if named else np.array(scores, float).reshape(shape)
        errors = [next((result.error for result in row if result.error), None) for row in rows]
        return cls(test, fit_time, score_time, errors, int(fell_back.sum()), named)

    def by_name(self, name: str) -> dict[str, "Scores"]:
        """Return a table for each key that the scorer returned, or else this one as ``name``."""
        tables = self.named or {name: self.test}
        return {key: replace(self, test=test, named={}) for key, test in tables.items()}


def _entry(score: Score, name: str) -> float:
    return score.get(name, math.nan) if isinstance(score, dict) else math.nan


def _r2(truth: Vector, predicted: Vector) -> Any:
    return 1 - ((truth - predicted) ** 2).sum() / ((truth - truth.mean()) ** 2).sum()


# Checking their arguments takes these metrics far longer than a shared prediction does.
_FORMULAS: dict[str, Callable[[Vector, Vector], Any]] = {
    "accuracy": lambda truth, guess: (truth == guess).mean(),
    "r2": _r2,
    "neg_mean_squared_error": lambda truth, guess: -((truth - guess) ** 2).mean(),
    "neg_root_mean_squared_error": lambda truth, guess: -np.sqrt(((truth - guess) ** 2).mean()),
    "neg_mean_absolute_error": lambda truth, guess: -np.abs(guess - truth).mean(),
}
_STANDARD = {name: get_scorer(name) for name in _FORMULAS}
_MADE_SCORER = type(_STANDARD["accuracy"])
_OWN_SCORE = type(check_scoring(Ridge()))


def sees_only_responses(scorer: Any) -> bool:
    """Say whether ``scorer`` is known not to look inside the model or at its inputs."""
    return type(scorer) in (PredictionScorer, ResponseScorer, _MADE_SCORER, _OWN_SCORE)


def _scores_as_usual(model: Any) -> bool:
    """Say whether the model's own score is the accuracy or the R² of its ``predict``."""
    while type(model) is Pipeline:
        model = model.steps[-1][1]
    return getattr(type(model), "score", None) in (ClassifierMixin.score, RegressorMixin.score)


def takes_weights(scorer: Any, data: Data) -> bool:
    """Say whether ``scorer`` is given the rows' weights, and warn if it cannot take them."""
    unweighted = isinstance(scorer, PredictionScorer | ResponseScorer) or is_routing()
    if unweighted or not np.ndim(data.fit_params.get("sample_weight", 1)):  # none, or one for all
        return False
    accepted = accepts_weights(scorer)
    if accepted is None:
        accepted = "sample_weight" in signature(scorer).parameters
    if not accepted:
        warnings.warn(
            f"The scorer {scorer} takes no sample_weight, so candidates are fitted with the "
            "weights and scored without them.",
            stacklevel=2,
        )
    return accepted


class RowScorer:
    """A scorer, with the targets and weights of the rows that it scores."""

    def __init__(self, scorer: Any, data: Data, rows: Rows, *, weighted: bool) -> None:
        self.scorer, self.rows = scorer, rows
        is_ours = isinstance(scorer, PredictionScorer | ResponseScorer)
        self.y = take_rows(data.y, rows) if is_ours else data.targets(rows)
        self.params = {"sample_weight": data.params(rows)["sample_weight"]} if weighted else {}
        if isinstance(scorer, RoutedScorer):
            self.scorer, self.params = scorer.scorer, data.params(rows, scorer.params)

    def score_model(self, model: Any, X: Any) -> Score:
        """Score a fitted model on the rows' inputs."""
        if isinstance(self.scorer, PredictionScorer):
            return self.scorer.function(self.y, model.predict(X), self.rows)
        if isinstance(self.scorer, ResponseScorer):
            return self.scorer(model, X, self.y)
        if type(self.scorer) is _OWN_SCORE and not self.params and _scores_as_usual(model):
            guess = model.predict(X)
            if type(guess) is np.ndarray and guess.shape == np.shape(self.y):
                classes = getattr(model, "classes_", guess) if is_classifier(model) else None
                return self.for_responses(model, classes)[1](guess)
        score = self.scorer(model, X, self.y, **self.params)
        return {k: float(v) for k, v in score.items()} if isinstance(score, dict) else float(score)

    def for_responses(
        self, estimator: Any, classes: Vector | None
    ) -> tuple[str, Callable[[Vector], Score]]:
        """Return which of the estimator's methods is needed, and what scores its response."""
        scorer = self.scorer
        if isinstance(scorer, PredictionScorer):
            return "predict", lambda response: scorer.function(self.y, response, self.rows)
        if type(scorer) is _OWN_SCORE:
            scorer = _STANDARD["accuracy" if is_classifier(estimator) else "r2"]
        is_ours = isinstance(scorer, ResponseScorer)
        methods = ("predict_proba", "decision_function") if is_ours else response_methods(scorer)
        method = next(name for name in methods if hasattr(estimator, name))
        formula = self._formula(scorer, classes)

        def score(response: Vector) -> Score:
            if formula and (classes is not None or response.dtype == np.float64):
                with np.errstate(all="ignore"):
                    value = float(formula(response))
                if math.isfinite(value):
                    return value
            stand_in = _StandIn(estimator, classes, method, response)
            found = scorer(stand_in, None, self.y, **self.params)
            return found if is_ours else float(found)

        return method, score

    def _formula(self, scorer: Any, classes: Vector | None) -> Callable[[Vector], Any] | None:
        """Return the scorer's formula without its input checks, if these rows would pass them."""
        name = next((key for key, known in _STANDARD.items() if vars(known) == vars(scorer)), None)
        if name is None or self.params or (name == "accuracy") != (classes is not None):
            return None
        truth = np.asarray(self.y)
        if classes is not None:
            return partial(_FORMULAS[name], truth) if are_labels(truth) else None
        is_numeric = truth.ndim == 1 and len(truth) and truth.dtype.kind in "iuf"
        return partial(_FORMULAS[name], truth.astype(float)) if is_numeric else None


class _StandIn(BaseEstimator):
    """Looks to a scorer like the fitted estimator, and hands it a ready response."""

    def __init__(self, estimator: Any, classes: Vector | None, method: str, response: Vector):
        def respond(X: Any) -> Vector:
            return response.copy()

        respond.__name__ = method
        setattr(self, method, respond)
        self.estimator, self.classes_ = estimator, classes

    def __sklearn_tags__(self) -> Any:
        return self.estimator.__sklearn_tags__()
