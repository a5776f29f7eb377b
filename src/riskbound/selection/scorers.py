"""What selection maximises: ``scoring``, the first of ``metrics``, or the estimator's own score."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.metrics import check_scoring

from riskbound._base.inputs import Floats, Rows
from riskbound._base.refusal import Refusal
from riskbound.fitting import PredictionScorer, ResponseScorer, RoutedScorer
from riskbound.fitting.inner_folds import final_step
from riskbound.metrics import Cap, Metric, Outputs, metric_named
from riskbound.models.blend import class_scores
from riskbound.models.decider import Decider, label_scores, model_scores
from riskbound.selection.merit import Merit
from riskbound.selection.positive_class import positive_class
from riskbound.selection.problem import Problem


def make_scorers(problem: Problem, rows: Rows, cap: Cap) -> dict[str, Any]:
    """Return scorers by their names in ``cv_results_``; the first selects.

    Classes are those of ``rows``.
    """
    scoring = problem.scoring
    if scoring.by_metric:
        scorer = MetricScorer.of(problem, rows, cap)
        if scorer.metric.needs == "predictions":
            return {"score": PredictionScorer(scorer.of_predictions)}
        return {"score": ResponseScorer(scorer.of_model)}
    scorers = named_scorers(problem.space.candidates[0], scoring.scoring)
    if is_several(scoring.scoring):
        first = check_refit(scoring.refit, scorers)
        scorers = {first: scorers[first]} | scorers
    routed = scoring.score_params
    return {k: RoutedScorer(v, routed[k]) if k in routed else v for k, v in scorers.items()}


def is_several(scoring: Any) -> bool:
    """Say whether ``scoring`` lists its scores by name."""
    return isinstance(scoring, dict | list | tuple | set)


def named_scorers(estimator: Any, scoring: Any) -> dict[str, Any]:
    """Return scikit-learn's scorers for ``scoring``, by name."""
    if not is_several(scoring):
        scoring = {"score": scoring}
    named = scoring if isinstance(scoring, dict) else {name: name for name in sorted(scoring)}
    return {name: check_scoring(estimator, each) for name, each in named.items()}


def check_refit(refit: Any, names: Collection[str]) -> str:
    """Return which of several scores selects. Where a function does, it is the first."""
    if not names or not (callable(refit) or refit in names):
        raise Refusal(f"With several scores, refit must name the one that selects: {[*names]}.")
    return next(iter(names)) if callable(refit) else str(refit)


def selection_metric(problem: Problem) -> Metric | None:
    """Return the metric that the selection scores measure, if they measure one of ours."""
    if problem.scoring.by_metric:
        return problem.selecting_metric()
    is_accuracy = problem.scoring.scoring is None and all(
        getattr(type(final_step(each)[1]), "score", None) is ClassifierMixin.score
        for each in problem.space.candidates
    )
    return metric_named("accuracy") if is_accuracy else None


def _predictions(y_true: Any, y_pred: Any, rows: Rows) -> Any:
    return np.ravel(y_pred).astype(float)


@dataclass(frozen=True)
class MetricScorer:
    """Scores by the metric that selects. ``labels`` is empty for regression."""

    metric: Metric
    labels: list[Any]
    positive: Any

    @classmethod
    def of(cls, problem: Problem, rows: Rows, cap: Cap) -> Self:
        metric, labels = problem.selecting_metric(rows).with_cap(cap), problem.labels_from(rows)
        return cls(metric, labels or [], positive_class(problem, rows))

    @property
    def for_outputs(self) -> PredictionScorer | ResponseScorer:
        """A scorer that gives what a blend is made of: predictions, or a score for each class."""
        return ResponseScorer(self._class_scores) if self.labels else PredictionScorer(_predictions)

    @property
    def for_decisions(self) -> PredictionScorer | ResponseScorer:
        """A scorer that gives what a decider works from, on the model's own scale."""
        return ResponseScorer(self._label_scores) if self.labels else PredictionScorer(_predictions)

    def _label_scores(self, model: Any, X: Any, y_true: Any) -> Any:
        return label_scores(model, X, self.labels)

    def _class_scores(self, model: Any, X: Any, y_true: Any) -> Any:
        return class_scores(model, X, self.labels)

    def of_outputs(self, y_true: Any, outputs: Floats, class_weights: Floats | None) -> float:
        """Score predictions, or a column of probabilities for each label."""
        if not self.labels:
            return self.metric.score(Outputs(y_true, outputs))
        likeliest = (outputs if class_weights is None else outputs * class_weights).argmax(axis=1)
        prediction = np.array(self.labels, y_true.dtype)[likeliest]
        if len(self.labels) == 2 and not isinstance(self.metric, Merit):
            outputs = outputs[:, self.labels.index(self.positive)]
        return self.metric.score(Outputs(y_true, prediction, outputs, self.labels, self.positive))

    def of_predictions(self, y_true: Any, y_pred: Any, rows: Rows) -> float:
        return self.metric.score(Outputs(y_true, y_pred, None, self.labels, self.positive))

    def of_model(self, model: Any, X: Any, y_true: Any) -> float:
        if not isinstance(self.metric, Merit):
            scores = model_scores(model, X, self.labels, self.positive)
        elif isinstance(model, Decider):
            outputs = Outputs(y_true, model.predict(X), None, self.labels, self.positive)
            return self.metric.achieved(outputs)
        else:
            scores = label_scores(model, X, self.labels).astype(float)
        return self.metric.score(Outputs(y_true, None, scores, self.labels, self.positive))
