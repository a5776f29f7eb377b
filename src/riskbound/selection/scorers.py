"""What selection maximises: the caller's ``scoring``, or else the first metric to be certified."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.metrics import check_scoring

from riskbound._base.inputs import Rows
from riskbound._base.refusal import Refusal
from riskbound.fitting import PredictionScorer, ResponseScorer
from riskbound.metrics import Cap, Metric, Outputs
from riskbound.models.random_pick import class_probabilities
from riskbound.selection.positive_class import positive_class
from riskbound.selection.problem import Problem


def make_scorers(problem: Problem, rows: Rows, cap: Cap) -> dict[str, Any]:
    """Return scorers by their names in ``cv_results_``; the first selects.

    Classes are those of ``rows``.
    """
    scoring, refit, question = problem.scoring.scoring, problem.scoring.refit, problem.question
    if scoring is None:
        labels = problem.labels_from(rows) or []
        positive = positive_class(problem, rows)
        scorer = _MetricScorer(question.metrics[0].with_cap(cap), labels, positive)
        if scorer.metric.needs == "predictions":
            return {"score": PredictionScorer(scorer.of_predictions)}
        return {"score": ResponseScorer(scorer.of_model)}
    estimator = problem.space.candidates[0]
    if not isinstance(scoring, dict | list | tuple | set):
        return {"score": check_scoring(estimator, scoring)}
    named = scoring if isinstance(scoring, dict) else {name: name for name in sorted(scoring)}
    if refit not in named:
        raise Refusal(f"With several scores, refit must name the one that selects: {[*named]}.")
    return {name: check_scoring(estimator, named[name]) for name in dict.fromkeys([refit, *named])}


def model_scores(model: Any, X: Any, labels: list[Any], positive: Any) -> Any:
    """Return the positive class's score in a binary task, and otherwise a column per label."""
    binary = len(labels) == 2
    if hasattr(model, "predict_proba"):
        scores = class_probabilities(model, X, [positive] if binary else labels)
        return scores[:, 0] if binary else scores
    decisions, classes = model.decision_function(X), model.classes_.tolist()
    if decisions.ndim == 1:
        decisions = np.column_stack([-decisions, decisions])
    known, absent = dict(zip(classes, decisions.T, strict=True)), np.zeros(len(decisions))
    if binary:
        return known.get(positive, absent)
    return np.column_stack([known.get(label, absent) for label in labels])


@dataclass(frozen=True)
class _MetricScorer:
    metric: Metric
    labels: list[Any]
    positive: Any

    def of_predictions(self, y_true: Any, y_pred: Any, rows: Rows) -> float:
        return self.metric.score(Outputs(y_true, y_pred, None, self.labels, self.positive))

    def of_model(self, model: Any, X: Any, y_true: Any) -> float:
        scores = model_scores(model, X, self.labels, self.positive)
        return self.metric.score(Outputs(y_true, None, scores, self.labels, self.positive))
